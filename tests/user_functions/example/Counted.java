package example;

import java.util.Collections;
import org.apache.hadoop.hive.ql.metadata.HiveException;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDTF;
import org.apache.hadoop.hive.serde2.objectinspector.*;
import org.apache.hadoop.hive.serde2.objectinspector.primitive.PrimitiveObjectInspectorFactory;

/** Gives its one row, the number of input rows, only when it is closed. */
public class Counted extends GenericUDTF {
    private int count;

    @Override
    public StructObjectInspector initialize(StructObjectInspector arguments) {
        ObjectInspector number = PrimitiveObjectInspectorFactory.javaIntObjectInspector;
        return ObjectInspectorFactory.getStandardStructObjectInspector(
                Collections.singletonList("count"), Collections.singletonList(number));
    }

    @Override
    public void process(Object[] arguments) {
        count++;
    }

    @Override
    public void close() throws HiveException {
        forward(new Object[] {count});
    }
}
