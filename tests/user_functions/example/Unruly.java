package example;

import org.apache.hadoop.hive.ql.exec.UDF;

public class Unruly extends UDF {
    public String evaluate(String action) {
        System.out.println("about to " + action);
        if (action.equals("throw")) throw new IllegalStateException("as asked");
        if (action.equals("exit")) System.exit(3);
        return action;
    }
}
