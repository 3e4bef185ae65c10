package example;

import org.apache.hadoop.hive.ql.exec.UDF;

/** Numbers the rows of each key, as scripts did before Hive had windows, and does not declare that it has state. */
public class RankIn extends UDF {
    private String lastKey;
    private int rank;

    public int evaluate(String key) {
        rank = key.equals(lastKey) ? rank + 1 : 1;
        lastKey = key;
        return rank;
    }
}
