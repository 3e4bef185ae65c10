package example;

import java.io.IOException;
import java.nio.ByteBuffer;
import org.apache.hadoop.hive.ql.exec.UDF;
import org.apache.hadoop.io.BytesWritable;
import org.roaringbitmap.RoaringBitmap;

/** Writes and reads bitmaps with Java's own library. */
public class Bitmaps extends UDF {
    /** The numbers from start, below end, in steps. */
    public BytesWritable evaluate(long start, long end, long step) {
        RoaringBitmap bitmap = new RoaringBitmap();
        for (long number = start; number < end; number += step) bitmap.add((int) number);
        bitmap.runOptimize();
        ByteBuffer bytes = ByteBuffer.allocate(bitmap.serializedSizeInBytes());
        bitmap.serialize(bytes);
        return new BytesWritable(bytes.array());
    }

    /** The count and the sum of a bitmap's numbers. */
    public String evaluate(BytesWritable bytes) throws IOException {
        RoaringBitmap bitmap = new RoaringBitmap();
        bitmap.deserialize(ByteBuffer.wrap(bytes.copyBytes()));
        long sum = 0;
        for (int number : bitmap) sum += Integer.toUnsignedLong(number);
        return bitmap.getLongCardinality() + " " + sum;
    }
}
