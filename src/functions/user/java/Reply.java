package hivelite;

import static org.apache.hadoop.hive.serde2.objectinspector.primitive.PrimitiveObjectInspectorUtils.*;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.nio.charset.StandardCharsets;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.*;
import org.apache.hadoop.hive.common.type.HiveIntervalDayTime;
import org.apache.hadoop.hive.serde2.objectinspector.*;
import org.apache.hadoop.hive.serde2.typeinfo.*;
import org.apache.hadoop.io.BytesWritable;

/** Writes a reply, or a part of one. */
final class Reply {
    private static final int COUNTED = 1;

    byte[] data = new byte[64];
    int length;

    void number(long value, int width) {
        reserve(width);
        for (int index = 0; index < width; index++) data[length++] = (byte) (value >> 8 * index);
    }

    void text(String text) {
        byte[] bytes = text.getBytes(StandardCharsets.UTF_8);
        number(bytes.length, 4);
        append(bytes, bytes.length);
    }

    void type(TypeInfo type) {
        text(type.getTypeName().split("[(<]")[0]);
        if (type instanceof DecimalTypeInfo) {
            number(((DecimalTypeInfo) type).getPrecision(), 4);
            number(((DecimalTypeInfo) type).getScale(), 4);
        } else if (type instanceof BaseCharTypeInfo) {
            number(((BaseCharTypeInfo) type).getLength(), 4);
        } else if (type instanceof ListTypeInfo) {
            type(((ListTypeInfo) type).getListElementTypeInfo());
        } else if (type instanceof MapTypeInfo) {
            type(((MapTypeInfo) type).getMapKeyTypeInfo());
            type(((MapTypeInfo) type).getMapValueTypeInfo());
        } else if (type instanceof StructTypeInfo) {
            StructTypeInfo struct = (StructTypeInfo) type;
            number(struct.getAllStructFieldNames().size(), 4);
            for (int index = 0; index < struct.getAllStructFieldNames().size(); index++) {
                text(struct.getAllStructFieldNames().get(index));
                type(struct.getAllStructFieldTypeInfos().get(index));
            }
        }
    }

    private void append(byte[] bytes, int count) {
        reserve(count);
        System.arraycopy(bytes, 0, data, length, count);
        length += count;
    }

    private void reserve(int more) {
        long needed = (long) length + more, most = Integer.MAX_VALUE - 16;
        if (needed > most) throw new Worker.Refusal("the results of one batch of rows may hold at most 2 GB");
        if (needed > data.length) data = Arrays.copyOf(data, (int) Math.min(2 * needed, most));
    }

    /** Copies each value as it is added, because functions reuse the objects that they return. */
    static final class Column {
        private final ObjectInspector inspector;
        private final Reply valid = new Reply(), lengths = new Reply(), values = new Reply();
        private final List<Column> parts = new ArrayList<>();
        private boolean hasNulls;

        Column(ObjectInspector inspector) {
            this.inspector = inspector;
            if (inspector instanceof ListObjectInspector) {
                parts.add(new Column(((ListObjectInspector) inspector).getListElementObjectInspector()));
            } else if (inspector instanceof MapObjectInspector) {
                parts.add(new Column(((MapObjectInspector) inspector).getMapKeyObjectInspector()));
                parts.add(new Column(((MapObjectInspector) inspector).getMapValueObjectInspector()));
            } else if (inspector instanceof StructObjectInspector) {
                for (StructField field : ((StructObjectInspector) inspector).getAllStructFieldRefs()) {
                    parts.add(new Column(field.getFieldObjectInspector()));
                }
            } else if (isCounted(((PrimitiveObjectInspector) inspector).getPrimitiveCategory())) {
                lengths.number(COUNTED, 1);
            }
        }

        void add(Object value) {
            boolean isValid = value != null;
            if (inspector instanceof PrimitiveObjectInspector) {
                isValid = addPrimitive(value, (PrimitiveObjectInspector) inspector);
            } else if (inspector instanceof ListObjectInspector) {
                List<?> list = isValid ? ((ListObjectInspector) inspector).getList(value) : Collections.emptyList();
                lengths.number(list.size(), 4);
                list.forEach(parts.get(0)::add);
            } else if (inspector instanceof MapObjectInspector) {
                Map<?, ?> map = isValid ? ((MapObjectInspector) inspector).getMap(value) : Collections.emptyMap();
                lengths.number(map.size(), 4);
                map.keySet().forEach(parts.get(0)::add);
                map.values().forEach(parts.get(1)::add);
            } else {
                StructObjectInspector struct = (StructObjectInspector) inspector;
                for (int index = 0; index < parts.size(); index++) {
                    StructField field = struct.getAllStructFieldRefs().get(index);
                    parts.get(index).add(isValid ? struct.getStructFieldData(value, field) : null);
                }
            }
            valid.number(isValid ? 1 : 0, 1);
            hasNulls |= !isValid;
        }

        /** For a column of arrays: adds an element to the array that {@link #endArray} will end. */
        void addElement(Object element) {
            parts.get(0).add(element);
        }

        void endArray(int length) {
            lengths.number(length, 4);
        }

        void writeTo(Reply reply) {
            reply.number(hasNulls ? 1 : 0, 1);
            if (hasNulls) reply.append(valid.data, valid.length);
            reply.append(lengths.data, lengths.length);
            reply.append(values.data, values.length);
            for (Column part : parts) part.writeTo(reply);
        }

        private static boolean isCounted(PrimitiveObjectInspector.PrimitiveCategory category) {
            PrimitiveGrouping grouping = getPrimitiveGrouping(category);
            return grouping == PrimitiveGrouping.STRING_GROUP || grouping == PrimitiveGrouping.BINARY_GROUP;
        }

        /** Gives false for NULL. */
        private boolean addPrimitive(Object value, PrimitiveObjectInspector type) {
            boolean absent = value == null;
            switch (type.getPrimitiveCategory()) {
                case VOID: return false;
                case BOOLEAN: values.number(!absent && getBoolean(value, type) ? 1 : 0, 1); break;
                case BYTE: values.number(absent ? 0 : getByte(value, type), 1); break;
                case SHORT: values.number(absent ? 0 : getShort(value, type), 2); break;
                case INT: values.number(absent ? 0 : getInt(value, type), 4); break;
                case LONG: values.number(absent ? 0 : getLong(value, type), 8); break;
                case FLOAT: values.number(absent ? 0 : Float.floatToIntBits(getFloat(value, type)), 4); break;
                case DOUBLE: values.number(absent ? 0 : Double.doubleToLongBits(getDouble(value, type)), 8); break;
                case DATE: values.number(absent ? 0 : LocalDate.parse(getString(value, type)).toEpochDay(), 4); break;
                case INTERVAL_YEAR_MONTH:
                    values.number(absent ? 0 : getHiveIntervalYearMonth(value, type).getTotalMonths(), 4);
                    break;
                case DECIMAL:
                case TIMESTAMP:
                case INTERVAL_DAY_TIME:
                    BigInteger wide = absent ? null : wide(value, type);
                    values.number(wide == null ? 0 : wide.longValue(), 8);
                    values.number(wide == null ? 0 : wide.shiftRight(64).longValue(), 8);
                    return wide != null;
                case BINARY:
                    BytesWritable binary = absent ? new BytesWritable() : getBinary(value, type);
                    lengths.number(binary.getLength(), 4);
                    values.append(binary.getBytes(), binary.getLength());
                    break;
                default:
                    byte[] text = (absent ? "" : getString(value, type)).getBytes(StandardCharsets.UTF_8);
                    lengths.number(text.length, 4);
                    values.append(text, text.length);
            }
            return !absent;
        }

        /** The digits of a decimal, or null if they do not fit; or the nanoseconds of a timestamp or an interval. */
        private static BigInteger wide(Object value, PrimitiveObjectInspector type) {
            switch (type.getPrimitiveCategory()) {
                case DECIMAL:
                    if (type.getPrimitiveJavaObject(value) == null) return null;
                    BigDecimal decimal =
                            getHiveDecimal(value, type).bigDecimalValue().setScale(type.scale(), RoundingMode.HALF_UP);
                    return decimal.precision() <= type.precision() ? decimal.unscaledValue() : null;
                case TIMESTAMP:
                    LocalDateTime clock = LocalDateTime.parse(getString(value, type).replace(' ', 'T'));
                    return nanos(clock.toEpochSecond(ZoneOffset.UTC), clock.getNano());
                default:
                    HiveIntervalDayTime interval = getHiveIntervalDayTime(value, type);
                    return nanos(interval.getTotalSeconds(), interval.getNanos());
            }
        }

        private static BigInteger nanos(long seconds, int fraction) {
            return BigInteger.valueOf(seconds).multiply(Request.NANOS_PER_SECOND).add(BigInteger.valueOf(fraction));
        }
    }
}
