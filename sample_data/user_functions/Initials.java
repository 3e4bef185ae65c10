package example;

import org.apache.hadoop.hive.ql.exec.Description;
import org.apache.hadoop.hive.ql.exec.UDF;

@Description(name = "initials", value = "_FUNC_(name) - The first letter of each word.")
public class Initials extends UDF {
    public String evaluate(String name) {
        return name == null ? null : name.replaceAll("(\\S)\\S*\\s*", "$1");
    }
}
