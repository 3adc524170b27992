package codecbench;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.StringTokenizer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.NullWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.lib.reduce.IntSumReducer;
import org.apache.hadoop.mapreduce.lib.reduce.LongSumReducer;

/**
 * Twins of the engine's built-in jobs. Their options are the properties codecbench.OPTION. All but
 * grep decode as Latin-1, which keeps every byte, valid UTF-8 or not.
 */
public class Jobs {
  static Job define(Configuration conf, String name) throws IOException {
    Job job = Job.getInstance(conf, "codecbench " + name);
    job.setOutputKeyClass(Text.class);
    boolean longs = conf.get("codecbench.values", "int").equals("long");
    switch (name.equals("group") ? name + " " + conf.get("codecbench.aggregate", "count") : name) {
      case "wordcount": return summing(job, Words.class, longs);
      case "grep": return summing(job, Matches.class, true);
      case "group count": return summing(job, Groups.class, longs);
      case "group sum": return summing(job, Groups.class, true);
      case "group rows": return passing(job, Groups.class, Text.class);
      case "sort": return passing(job, Lines.class, NullWritable.class);
      case "clean":
        job.setNumReduceTasks(0);
        return passing(job, WholeLines.class, NullWritable.class);
      default: throw new IllegalArgumentException("there is no built-in job called " + name);
    }
  }

  static Job passing(Job job, Class<? extends LineMapper> mapper, Class<?> values) {
    job.setMapperClass(mapper);
    job.setOutputValueClass(values);
    return job;
  }

  static Job summing(Job job, Class<? extends LineMapper> mapper, boolean longs) {
    job.setReducerClass(longs ? LongSumReducer.class : IntSumReducer.class);
    if (job.getConfiguration().getBoolean("codecbench.combiner", false)) {
      job.setCombinerClass(longs ? LongSumReducer.class : IntSumReducer.class);
    }
    return passing(job, mapper, longs ? LongWritable.class : IntWritable.class);
  }

  abstract static class LineMapper extends Mapper<Object, Text, Text, Writable> {
    final Text key = new Text();
    Writable one;
    String delimiter;

    @Override
    protected void setup(Context context) {
      boolean longs = context.getMapOutputValueClass() == LongWritable.class;
      one = longs ? new LongWritable(1) : new IntWritable(1);
      String literal = text(context, "codecbench.delimiter");
      delimiter = literal == null ? null : new String(literal.getBytes(UTF_8), ISO_8859_1);
    }

    /** Options that may hold any character travel as hexadecimal, since job.xml cannot. */
    static String text(Context context, String option) {
      String hex = context.getConfiguration().get(option);
      return hex == null ? null : Driver.words(hex).get(0);
    }

    List<String> fields(Text line) {
      String text = new String(line.getBytes(), 0, line.getLength(), ISO_8859_1);
      List<String> fields = new ArrayList<>();
      if (delimiter == null) {
        for (StringTokenizer words = new StringTokenizer(text); words.hasMoreTokens(); ) {
          fields.add(words.nextToken());
        }
        return fields;
      }
      int start = 0;
      for (int end; (end = text.indexOf(delimiter, start)) >= 0; start = end + delimiter.length()) {
        fields.add(text.substring(start, end));
      }
      fields.add(text.substring(start));
      return fields;
    }

    void emit(String field, Writable value, Context context)
        throws IOException, InterruptedException {
      key.set(field.getBytes(ISO_8859_1));
      context.write(key, value);
    }
  }

  /** Emits (word, 1) for each non-empty field. */
  public static class Words extends LineMapper {
    @Override
    protected void map(Object offset, Text line, Context context)
        throws IOException, InterruptedException {
      for (String word : fields(line)) {
        if (!word.isEmpty()) {
          emit(word, one, context);
        }
      }
    }
  }

  /** Emits (match, 1), as Hadoop's RegexMapper does. */
  public static class Matches extends LineMapper {
    Pattern pattern;

    @Override
    protected void setup(Context context) {
      super.setup(context);
      pattern = Pattern.compile(text(context, "codecbench.pattern"));
    }

    @Override
    protected void map(Object offset, Text line, Context context)
        throws IOException, InterruptedException {
      for (Matcher matches = pattern.matcher(line.toString()); matches.find(); ) {
        key.set(matches.group());
        context.write(key, one);
      }
    }
  }

  /** Emits one field as the key, with 1, another field's number or the whole line. */
  public static class Groups extends LineMapper {
    static final Pattern NUMBER = Pattern.compile("[+-]?[0-9]{1,18}");
    String aggregate;
    int field;
    int sumField;

    @Override
    protected void setup(Context context) {
      super.setup(context);
      aggregate = context.getConfiguration().get("codecbench.aggregate", "count");
      field = context.getConfiguration().getInt("codecbench.field", 1) - 1;
      sumField = context.getConfiguration().getInt("codecbench.sum_field", 2) - 1;
    }

    @Override
    protected void map(Object offset, Text line, Context context)
        throws IOException, InterruptedException {
      List<String> fields = fields(line);
      Writable value = aggregate.equals("rows") ? line : one;
      if (aggregate.equals("sum")) {
        boolean valid = sumField < fields.size() && NUMBER.matcher(fields.get(sumField)).matches();
        value = valid ? new LongWritable(Long.parseLong(fields.get(sumField))) : null;
      }
      if (value == null || field >= fields.size()) {
        context.getCounter("Group", "SKIPPED").increment(1);
      } else {
        emit(fields.get(field), value, context);
      }
    }
  }

  /** Emits (line, nothing); the identity reducer then writes the lines in byte order. */
  public static class Lines extends LineMapper {
    @Override
    protected void map(Object offset, Text line, Context context)
        throws IOException, InterruptedException {
      context.write(line, NullWritable.get());
    }
  }

  /** Keeps the lines that have enough fields. */
  public static class WholeLines extends LineMapper {
    int minFields;

    @Override
    protected void setup(Context context) {
      super.setup(context);
      minFields = context.getConfiguration().getInt("codecbench.min_fields", 11);
    }

    @Override
    protected void map(Object offset, Text line, Context context)
        throws IOException, InterruptedException {
      boolean whole = fields(line).size() >= minFields;
      context.getCounter("Clean", whole ? "KEPT" : "DROPPED").increment(1);
      if (whole) {
        context.write(line, NullWritable.get());
      }
    }
  }
}
