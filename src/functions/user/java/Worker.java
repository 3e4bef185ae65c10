package hivelite;

import java.io.*;
import java.util.*;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.ql.exec.Description;
import org.apache.hadoop.hive.ql.exec.UDAF;
import org.apache.hadoop.hive.ql.exec.UDF;
import org.apache.hadoop.hive.ql.session.SessionState;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDAFResolver;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDF;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDTF;
import org.apache.hadoop.hive.serde2.typeinfo.TypeInfoUtils;

/** Runs Hive's Java functions for hivelite. wire.rs describes the protocol. */
@SuppressWarnings("deprecation")
public final class Worker {
    private static final int INSPECT = 0, BIND = 1, CALL = 2, CLOSE = 3, FOLD = 4;
    private static final int SCALAR = 0, AGGREGATE = 1, TABLE = 2;
    private static final int MOST_FRAMES = 12;

    private final Map<Integer, Bound> calls = new HashMap<>();

    /** A mistake that a stack trace would not explain any better. */
    static final class Refusal extends RuntimeException {
        private static final long serialVersionUID = 1;

        Refusal(String message) {
            super(message);
        }
    }

    public static void main(String[] arguments) throws IOException {
        DataInputStream requests = new DataInputStream(new BufferedInputStream(new FileInputStream(FileDescriptor.in)));
        OutputStream channel = new FileOutputStream(FileDescriptor.in);
        DataOutputStream replies = new DataOutputStream(new BufferedOutputStream(channel));
        System.setIn(new ByteArrayInputStream(new byte[0]));
        Worker worker = new Worker();
        try {
            while (true) {
                byte[] request = new byte[Integer.reverseBytes(requests.readInt())];
                requests.readFully(request);
                Reply reply = worker.replyTo(new Request(request));
                System.out.flush();
                replies.writeInt(Integer.reverseBytes(reply.length));
                replies.write(reply.data, 0, reply.length);
                replies.flush();
            }
        } catch (EOFException end) {
            worker.calls.values().forEach(Worker::release);
            System.exit(0);
        }
    }

    private Reply replyTo(Request request) {
        Reply reply = new Reply();
        try {
            reply.number(0, 1);
            answer(request, reply);
        } catch (Throwable error) {
            reply = new Reply();
            reply.number(1, 1);
            reply.text(explain(error));
        }
        return reply;
    }

    private void answer(Request request, Reply reply) throws Exception {
        switch (request.oneByte()) {
            case INSPECT:
                Class<?> code = find(request.text());
                Description description = code.getAnnotation(Description.class);
                reply.number(kindOf(code), 1);
                reply.text(description == null ? "" : description.value());
                break;
            case BIND:
                for (int finished : request.counts(request.count())) release(calls.remove(finished));
                int id = request.count();
                Bound bound = bind(request);
                calls.put(id, bound);
                reply.type(TypeInfoUtils.getTypeInfoFromObjectInspector(bound.returns));
                reply.number(bound.nature, 1);
                break;
            case CALL:
            case FOLD:
                calls.get(request.count()).run(request).writeTo(reply);
                break;
            case CLOSE:
                ((Bound.Table) calls.get(request.count())).close().writeTo(reply);
                break;
            default:
                throw new Refusal("the worker got a request that it does not know");
        }
    }

    private static Bound bind(Request request) throws Exception {
        Class<?> code = find(request.text());
        int kind = request.oneByte();
        request.type();
        Bound.Arguments args = new Bound.Arguments(request);
        if (kind != kindOf(code)) throw new Refusal(code.getName() + " has changed its kind: create it again");
        try {
            return bind(kind, code, args);
        } catch (NullPointerException missing) {
            if (SessionState.get() != null) throw missing;
            // A session takes a second to make, so only the functions that turn out to read one get it.
            SessionState.setCurrentSessionState(new SessionState(new HiveConf()));
            return bind(kind, code, args);
        }
    }

    private static Bound bind(int kind, Class<?> code, Bound.Arguments args) throws Exception {
        if (kind == AGGREGATE) return new Aggregate(code, args);
        return kind == SCALAR ? new Bound.Scalar(code, args) : new Bound.Table(code, args);
    }

    /** The statement is over by now, so a failure can only be printed. */
    private static void release(Bound bound) {
        try {
            if (bound != null) bound.release();
        } catch (Exception error) {
            System.err.println(explain(error));
        }
    }

    /** Loads the class without running any of its code. */
    private static Class<?> find(String name) {
        try {
            return Class.forName(name, false, Worker.class.getClassLoader());
        } catch (ClassNotFoundException missing) {
            throw new Refusal("there is no class " + name + ": name its jar in ADD JAR or USING JAR");
        }
    }

    private static int kindOf(Class<?> code) {
        if (UDF.class.isAssignableFrom(code) || GenericUDF.class.isAssignableFrom(code)) return SCALAR;
        if (UDAF.class.isAssignableFrom(code) || GenericUDAFResolver.class.isAssignableFrom(code)) return AGGREGATE;
        if (GenericUDTF.class.isAssignableFrom(code)) return TABLE;
        throw new Refusal(code.getName() + " is not a UDF, GenericUDF, UDAF, GenericUDAFResolver or GenericUDTF");
    }

    /** The first cause, which Hive wraps several times, and its frames down to the worker's own. */
    private static String explain(Throwable error) {
        if (error instanceof Refusal) return error.getMessage();
        List<Throwable> chain = new ArrayList<>();
        for (; error != null && !chain.contains(error); error = error.getCause()) chain.add(error);
        Throwable first = chain.get(chain.size() - 1);
        StringBuilder text = new StringBuilder(first.toString());
        for (StackTraceElement frame : Arrays.copyOf(first.getStackTrace(), MOST_FRAMES)) {
            if (frame == null || frame.getClassName().startsWith("hivelite.")) break;
            text.append("\n  at ").append(frame);
        }
        return text.toString();
    }
}
