package hivelite;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.*;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import org.apache.hadoop.hive.common.type.*;
import org.apache.hadoop.hive.serde2.io.*;
import org.apache.hadoop.hive.serde2.objectinspector.*;
import org.apache.hadoop.hive.serde2.objectinspector.primitive.PrimitiveObjectInspectorFactory;
import org.apache.hadoop.hive.serde2.typeinfo.*;
import org.apache.hadoop.io.BooleanWritable;
import org.apache.hadoop.io.BytesWritable;
import org.apache.hadoop.io.FloatWritable;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.Text;

/** Reads a request. Values become what Hive's standard inspectors of writables expect. */
final class Request {
    static final BigInteger NANOS_PER_SECOND = BigInteger.valueOf(1_000_000_000);
    private static final DateTimeFormatter TIMESTAMP = DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss.SSSSSSSSS");

    private final ByteBuffer data;

    Request(byte[] bytes) {
        data = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    }

    int oneByte() {
        return data.get();
    }

    boolean flag() {
        return data.get() != 0;
    }

    int count() {
        return data.getInt();
    }

    int[] counts(int length) {
        int[] counts = new int[length];
        Arrays.setAll(counts, index -> count());
        return counts;
    }

    String text() {
        return new String(bytes(count()), StandardCharsets.UTF_8);
    }

    TypeInfo type() {
        String name = text();
        switch (name) {
            case "decimal": return TypeInfoFactory.getDecimalTypeInfo(count(), count());
            case "char": return TypeInfoFactory.getCharTypeInfo(count());
            case "varchar": return TypeInfoFactory.getVarcharTypeInfo(count());
            case "array": return TypeInfoFactory.getListTypeInfo(type());
            case "map": return TypeInfoFactory.getMapTypeInfo(type(), type());
            case "struct":
                List<String> names = new ArrayList<>();
                List<TypeInfo> types = new ArrayList<>();
                for (int left = count(); left > 0; left--) {
                    names.add(text());
                    types.add(type());
                }
                return TypeInfoFactory.getStructTypeInfo(names, types);
            default: return TypeInfoFactory.getPrimitiveTypeInfo(name);
        }
    }

    Object[] column(TypeInfo type, int rows) {
        byte[] valid = flag() ? bytes(rows) : null;
        Supplier<Object> next = values(type, rows);
        Object[] values = new Object[rows];
        for (int row = 0; row < rows; row++) {
            Object value = next.get();
            values[row] = valid == null || valid[row] != 0 ? value : null;
        }
        return values;
    }

    private Supplier<Object> values(TypeInfo type, int rows) {
        if (type instanceof ListTypeInfo) {
            int[] lengths = counts(rows);
            Supplier<Object> elements =
                    each(((ListTypeInfo) type).getListElementTypeInfo(), Arrays.stream(lengths).sum());
            return sized(lengths, length -> {
                List<Object> list = new ArrayList<>(length);
                while (list.size() < length) list.add(elements.get());
                return list;
            });
        }
        if (type instanceof MapTypeInfo) {
            int[] lengths = counts(rows);
            Supplier<Object> keys = each(((MapTypeInfo) type).getMapKeyTypeInfo(), Arrays.stream(lengths).sum());
            Supplier<Object> values = each(((MapTypeInfo) type).getMapValueTypeInfo(), Arrays.stream(lengths).sum());
            return sized(lengths, length -> {
                Map<Object, Object> map = new LinkedHashMap<>();
                for (int left = length; left > 0; left--) map.put(keys.get(), values.get());
                return map;
            });
        }
        if (type instanceof StructTypeInfo) {
            List<Supplier<Object>> fields = new ArrayList<>();
            for (TypeInfo field : ((StructTypeInfo) type).getAllStructFieldTypeInfos()) fields.add(each(field, rows));
            return () -> {
                List<Object> struct = new ArrayList<>(fields.size());
                for (Supplier<Object> field : fields) struct.add(field.get());
                return struct;
            };
        }
        return primitives((PrimitiveTypeInfo) type, rows);
    }

    private Supplier<Object> primitives(PrimitiveTypeInfo type, int rows) {
        switch (type.getPrimitiveCategory()) {
            case BOOLEAN: return () -> new BooleanWritable(flag());
            case BYTE: return () -> new ByteWritable(data.get());
            case SHORT: return () -> new ShortWritable(data.getShort());
            case INT: return () -> new IntWritable(data.getInt());
            case LONG: return () -> new LongWritable(data.getLong());
            case FLOAT: return () -> new FloatWritable(data.getFloat());
            case DOUBLE: return () -> new DoubleWritable(data.getDouble());
            case DECIMAL:
                int scale = ((DecimalTypeInfo) type).getScale();
                return () -> new HiveDecimalWritable(HiveDecimal.create(new BigDecimal(wide(), scale)));
            case STRING: return strings(rows, Text::new);
            case BINARY: return strings(rows, BytesWritable::new);
            case CHAR:
            case VARCHAR:
                Function<String, Object> fit = parser(type);
                return strings(rows, bytes -> fit.apply(new String(bytes, StandardCharsets.UTF_8)));
            case DATE:
                Function<String, Object> date = parser(type);
                return () -> date.apply(LocalDate.ofEpochDay(data.getInt()).toString());
            case TIMESTAMP:
                Function<String, Object> timestamp = parser(type);
                return () -> {
                    BigInteger[] parts = wide().divideAndRemainder(NANOS_PER_SECOND);
                    LocalDateTime clock = LocalDateTime.ofEpochSecond(parts[0].longValue(), 0, ZoneOffset.UTC);
                    return timestamp.apply(TIMESTAMP.format(clock.plusNanos(parts[1].longValue())));
                };
            case INTERVAL_YEAR_MONTH:
                return () -> new HiveIntervalYearMonthWritable(new HiveIntervalYearMonth(count()));
            case INTERVAL_DAY_TIME:
                return () -> {
                    BigInteger[] parts = wide().divideAndRemainder(NANOS_PER_SECOND);
                    return new HiveIntervalDayTimeWritable(
                            new HiveIntervalDayTime(parts[0].longValue(), parts[1].intValue()));
                };
            default: return () -> null;
        }
    }

    /** Hive's own conversion from text, since the classes of dates and times differ between its versions. */
    private static Function<String, Object> parser(TypeInfo type) {
        ObjectInspector target = TypeInfoUtils.getStandardWritableObjectInspectorFromTypeInfo(type);
        ObjectInspectorConverters.Converter converter =
                ObjectInspectorConverters.getConverter(
                        PrimitiveObjectInspectorFactory.javaStringObjectInspector, target);
        return text -> ObjectInspectorUtils.copyToStandardObject(converter.convert(text), target);
    }

    private Supplier<Object> strings(int rows, Function<byte[], Object> make) {
        if (flag()) return sized(counts(rows), length -> make.apply(bytes(length)));
        byte[] joined = bytes(count());
        int[] at = {0};
        return () -> {
            int start = at[0], end = start;
            while (end < joined.length && joined[end] != 0) end++;
            at[0] = end + 1;
            return make.apply(Arrays.copyOfRange(joined, start, end));
        };
    }

    private Supplier<Object> each(TypeInfo type, int rows) {
        return Arrays.asList(column(type, rows)).iterator()::next;
    }

    private static Supplier<Object> sized(int[] lengths, IntFunction<Object> make) {
        PrimitiveIterator.OfInt left = Arrays.stream(lengths).iterator();
        return () -> make.apply(left.nextInt());
    }

    private BigInteger wide() {
        long low = data.getLong();
        return new BigInteger(ByteBuffer.allocate(16).putLong(data.getLong()).putLong(low).array());
    }

    private byte[] bytes(int length) {
        byte[] bytes = new byte[length];
        data.get(bytes);
        return bytes;
    }
}
