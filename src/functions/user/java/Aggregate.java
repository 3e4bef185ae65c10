package hivelite;

import java.util.*;
import java.util.function.IntFunction;
import org.apache.hadoop.hive.ql.exec.UDAF;
import org.apache.hadoop.hive.ql.metadata.HiveException;
import org.apache.hadoop.hive.ql.udf.generic.*;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDAFEvaluator.AggregationBuffer;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDAFEvaluator.Mode;
import org.apache.hadoop.hive.serde2.ByteStream;
import org.apache.hadoop.hive.serde2.lazy.ByteArrayRef;
import org.apache.hadoop.hive.serde2.lazybinary.*;
import org.apache.hadoop.hive.serde2.objectinspector.*;
import org.apache.hadoop.hive.serde2.objectinspector.primitive.PrimitiveObjectInspectorFactory;
import org.apache.hadoop.hive.serde2.typeinfo.*;
import org.apache.hadoop.io.BytesWritable;

/**
 * An aggregate, with an evaluator for each of Hive's modes. States travel in Hive's lazy binary format, as they do
 * to a reducer, because many a merge casts its argument to that format's classes.
 */
@SuppressWarnings("deprecation")
final class Aggregate extends Bound {
    private final GenericUDAFResolver resolver;
    private final Map<Mode, GenericUDAFEvaluator> evaluators = new EnumMap<>(Mode.class);
    private final Map<Mode, ObjectInspector> outputs = new EnumMap<>(Mode.class);
    /** Reads a struct whose one field is a state. */
    private final StructObjectInspector envelope;

    Aggregate(Class<?> code, Arguments args) throws Exception {
        super(args);
        resolver = UDAF.class.isAssignableFrom(code)
                ? new GenericUDAFBridge(instantiate(code, UDAF.class))
                : instantiate(code, GenericUDAFResolver.class);
        start(Mode.PARTIAL1, args.inspectors);
        TypeInfo wrapped = TypeInfoUtils.getTypeInfoFromObjectInspector(wrap(outputs.get(Mode.PARTIAL1)));
        envelope = (StructObjectInspector) LazyBinaryUtils.getLazyBinaryObjectInspectorFromTypeInfo(wrapped);
        ObjectInspector state = envelope.getAllStructFieldRefs().get(0).getFieldObjectInspector();
        start(Mode.FINAL, state);
        returns = outputs.get(Mode.FINAL);
    }

    private void start(Mode mode, ObjectInspector... inputs) throws HiveException {
        GenericUDAFEvaluator evaluator = resolver instanceof GenericUDAFResolver2
                ? ((GenericUDAFResolver2) resolver).getEvaluator(
                        new SimpleGenericUDAFParameterInfo(args.inspectors, false, false, false))
                : resolver.getEvaluator(args.types);
        outputs.put(mode, evaluator.init(mode, inputs));
        evaluators.put(mode, evaluator);
    }

    @Override
    Reply.Column run(Request request) throws Exception {
        boolean fromStates = request.flag(), toResults = request.flag();
        AggregationBuffer[] buffers = new AggregationBuffer[request.count()];
        int[] groups = request.counts(request.count());
        if (fromStates) {
            Object[] states = request.column(TypeInfoFactory.binaryTypeInfo, groups.length);
            return merge(toResults ? Mode.FINAL : Mode.PARTIAL2, states, groups, buffers);
        }
        // Many evaluators have only ever run in the modes of a map and a reduce, so COMPLETE is left out.
        GenericUDAFEvaluator evaluator = begin(Mode.PARTIAL1, buffers);
        IntFunction<Object[]> arguments = args.read(request, groups.length);
        for (int row = 0; row < groups.length; row++) evaluator.aggregate(buffers[groups[row]], arguments.apply(row));
        if (!toResults) return finish(Mode.PARTIAL1, buffers);
        Object[] states = new Object[buffers.length];
        int[] ownGroups = new int[buffers.length];
        for (int group = 0; group < buffers.length; group++) {
            states[group] = pack(Mode.PARTIAL1, buffers[group]);
            ownGroups[group] = group;
        }
        return merge(Mode.FINAL, states, ownGroups, buffers);
    }

    private Reply.Column merge(Mode mode, Object[] states, int[] groups, AggregationBuffer[] buffers) throws Exception {
        if (!evaluators.containsKey(mode)) {
            start(mode, envelope.getAllStructFieldRefs().get(0).getFieldObjectInspector());
        }
        GenericUDAFEvaluator evaluator = begin(mode, buffers);
        for (int row = 0; row < groups.length; row++) {
            Object state = unpack((BytesWritable) states[row]);
            if (state != null) evaluator.aggregate(buffers[groups[row]], new Object[] {state});
        }
        return finish(mode, buffers);
    }

    private GenericUDAFEvaluator begin(Mode mode, AggregationBuffer[] buffers) throws HiveException {
        GenericUDAFEvaluator evaluator = evaluators.get(mode);
        for (int group = 0; group < buffers.length; group++) buffers[group] = evaluator.getNewAggregationBuffer();
        return evaluator;
    }

    private Reply.Column finish(Mode mode, AggregationBuffer[] buffers) throws Exception {
        boolean isFinal = mode == Mode.FINAL;
        Reply.Column column =
                new Reply.Column(isFinal ? returns : PrimitiveObjectInspectorFactory.writableBinaryObjectInspector);
        for (AggregationBuffer buffer : buffers) {
            column.add(isFinal ? evaluators.get(mode).evaluate(buffer) : pack(mode, buffer));
        }
        return column;
    }

    private BytesWritable pack(Mode mode, AggregationBuffer buffer) throws Exception {
        ByteStream.Output bytes = new ByteStream.Output();
        Object[] wrapped = {evaluators.get(mode).evaluate(buffer)};
        LazyBinarySerDe.serialize(bytes, wrapped, wrap(outputs.get(mode)), true, new LazyBinarySerDe.BooleanRef(true));
        return new BytesWritable(bytes.getData(), bytes.getLength());
    }

    private Object unpack(BytesWritable state) {
        ByteArrayRef bytes = new ByteArrayRef();
        bytes.setData(state.getBytes());
        LazyBinaryStruct struct = (LazyBinaryStruct) LazyBinaryFactory.createLazyBinaryObject(envelope);
        struct.init(bytes, 0, state.getLength());
        return struct.getField(0);
    }

    private static StructObjectInspector wrap(ObjectInspector state) {
        return ObjectInspectorFactory.getStandardStructObjectInspector(
                Collections.singletonList("state"), Collections.singletonList(state));
    }
}
