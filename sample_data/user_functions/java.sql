-- javac -proc:none -cp "$SPARK_HOME/jars/*" -d . Initials.java && jar cf initials.jar example
-- hivelite --hiveconf jar=initials.jar -f java.sql
source comments.sql;
add jar ${hiveconf:jar};
create temporary function initials as 'example.Initials';
select distinct initials(name) from comments;
--> AL
--> AT
--> GH
--# 3 rows
