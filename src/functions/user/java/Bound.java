package hivelite;

import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.*;
import java.util.function.IntFunction;
import org.apache.hadoop.hive.ql.exec.UDF;
import org.apache.hadoop.hive.ql.metadata.HiveException;
import org.apache.hadoop.hive.ql.udf.UDFType;
import org.apache.hadoop.hive.ql.udf.generic.*;
import org.apache.hadoop.hive.serde2.objectinspector.*;
import org.apache.hadoop.hive.serde2.typeinfo.*;

/** One call in a statement. */
abstract class Bound {
    static final int PURE = 0, VOLATILE = 1, STATEFUL = 2;

    final Arguments args;
    ObjectInspector returns;
    int nature = PURE;

    Bound(Arguments args) {
        this.args = args;
    }

    /** Answers a call or, for an aggregate, a fold. */
    abstract Reply.Column run(Request request) throws Exception;

    /** Called when the statement is over. */
    void release() throws Exception {}

    static <T> T instantiate(Class<?> code, Class<T> kind) throws Exception {
        Constructor<?> constructor = code.getDeclaredConstructor();
        constructor.setAccessible(true);
        return kind.cast(constructor.newInstance());
    }

    static final class Arguments {
        final TypeInfo[] types;
        final ObjectInspector[] inspectors;
        /** A column of one row for each constant. */
        private final Object[][] constants;

        Arguments(Request request) {
            types = new TypeInfo[request.count()];
            inspectors = new ObjectInspector[types.length];
            constants = new Object[types.length][];
            for (int index = 0; index < types.length; index++) {
                types[index] = request.type();
                inspectors[index] = TypeInfoUtils.getStandardWritableObjectInspectorFromTypeInfo(types[index]);
                if (!request.flag()) continue;
                constants[index] = request.column(types[index], 1);
                if (constants[index][0] != null || types[index] instanceof PrimitiveTypeInfo) {
                    inspectors[index] =
                            ObjectInspectorUtils.getConstantObjectInspector(inspectors[index], constants[index][0]);
                }
            }
        }

        /** Reads the columns, and gives the arguments of each row. */
        IntFunction<Object[]> read(Request request, int rows) {
            Object[][] columns = new Object[types.length][];
            Arrays.setAll(columns, index -> constants[index] == null ? request.column(types[index], rows) : null);
            return row -> {
                Object[] values = new Object[columns.length];
                Arrays.setAll(values, index -> columns[index] == null ? constants[index][0] : columns[index][row]);
                return values;
            };
        }
    }

    static final class Scalar extends Bound {
        private static final List<Class<?>> COUNTERS = Arrays.asList(int.class, long.class, Integer.class, Long.class);

        private final GenericUDF function;

        Scalar(Class<?> code, Arguments args) throws Exception {
            super(args);
            function = UDF.class.isAssignableFrom(code)
                    ? new GenericUDFBridge(code.getSimpleName(), false, code.getName())
                    : instantiate(code, GenericUDF.class);
            returns = function.initialize(args.inspectors);
            UDFType declared = code.getAnnotation(UDFType.class);
            if ((declared != null && declared.stateful()) || hasCounter(code)) {
                nature = STATEFUL;
            } else if (declared != null && !declared.deterministic()) {
                nature = VOLATILE;
            }
        }

        /** Row numbers and ranks written for one reducer rarely declare that they have state. A counter shows it. */
        private static boolean hasCounter(Class<?> code) {
            if (code == Object.class || code.getName().startsWith("org.apache.hadoop.hive.ql.")) return false;
            for (Field field : code.getDeclaredFields()) {
                if (COUNTERS.contains(field.getType()) && !Modifier.isFinal(field.getModifiers())) return true;
            }
            return hasCounter(code.getSuperclass());
        }

        @Override
        Reply.Column run(Request request) throws HiveException {
            int rows = request.count();
            IntFunction<Object[]> arguments = args.read(request, rows);
            Reply.Column results = new Reply.Column(returns);
            GenericUDF.DeferredObject[] deferred = new GenericUDF.DeferredObject[args.types.length];
            for (int row = 0; row < rows; row++) {
                Object[] values = arguments.apply(row);
                Arrays.setAll(deferred, index -> new GenericUDF.DeferredJavaObject(values[index]));
                results.add(function.evaluate(deferred));
            }
            return results;
        }

        @Override
        void release() throws Exception {
            function.close();
        }
    }

    /** Any table function may keep rows back until it is closed, so each counts as stateful. */
    static final class Table extends Bound {
        private static final int MOST_ROWS = 1 << 24;

        private final GenericUDTF function;
        private Reply.Column results;
        private int forwarded;

        Table(Class<?> code, Arguments args) throws Exception {
            super(args);
            function = instantiate(code, GenericUDTF.class);
            List<String> names = new ArrayList<>();
            while (names.size() < args.types.length) names.add("_col" + names.size());
            StructObjectInspector row =
                    ObjectInspectorFactory.getStandardStructObjectInspector(names, Arrays.asList(args.inspectors));
            returns = ObjectInspectorFactory.getStandardListObjectInspector(function.initialize(row));
            nature = STATEFUL;
            function.setCollector(output -> {
                if (++forwarded > MOST_ROWS) {
                    throw new Worker.Refusal("one call may forward at most " + MOST_ROWS + " rows");
                }
                results.addElement(output);
            });
        }

        @Override
        Reply.Column run(Request request) throws HiveException {
            int rows = request.count();
            IntFunction<Object[]> arguments = args.read(request, rows);
            results = new Reply.Column(returns);
            for (int row = 0; row < rows; row++) {
                forwarded = 0;
                function.process(arguments.apply(row));
                results.endArray(forwarded);
            }
            return results;
        }

        Reply.Column close() throws HiveException {
            results = new Reply.Column(returns);
            forwarded = 0;
            function.close();
            results.endArray(forwarded);
            return results;
        }
    }
}
