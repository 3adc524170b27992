package codecbench;

import java.io.IOException;
import java.util.StringTokenizer;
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

/** Twins of the engine's built-in jobs, written as a Hadoop user would write them. */
public class Jobs {
  static Job define(Configuration conf, String name) throws IOException {
    Job job = Job.getInstance(conf, "codecbench " + name);
    job.setOutputKeyClass(Text.class);
    switch (name) {
      case "wordcount": return summing(job, WordMapper.class);
      case "sort":
        job.setMapperClass(LineMapper.class);
        job.setOutputValueClass(NullWritable.class);
        return job;
      default: throw new IllegalArgumentException("there is no built-in job called " + name);
    }
  }

  static Job summing(Job job, Class<? extends Counting> mapper) {
    boolean longs = job.getConfiguration().get("codecbench.values", "int").equals("long");
    job.setMapperClass(mapper);
    job.setOutputValueClass(longs ? LongWritable.class : IntWritable.class);
    job.setReducerClass(longs ? LongSumReducer.class : IntSumReducer.class);
    if (job.getConfiguration().getBoolean("codecbench.combiner", false)) {
      job.setCombinerClass(longs ? LongSumReducer.class : IntSumReducer.class);
    }
    return job;
  }

  abstract static class Counting extends Mapper<Object, Text, Text, Writable> {
    final Text key = new Text();
    Writable one;
    Pattern delimiter;

    @Override
    protected void setup(Context context) {
      boolean longs = context.getMapOutputValueClass() == LongWritable.class;
      one = longs ? new LongWritable(1) : new IntWritable(1);
      String literal = context.getConfiguration().getRaw("codecbench.delimiter");
      delimiter = literal == null ? null : Pattern.compile(literal, Pattern.LITERAL);
    }

    void count(String text, Context context) throws IOException, InterruptedException {
      key.set(text);
      context.write(key, one);
    }
  }

  /** Emits (word, 1) for each non-empty word. */
  public static class WordMapper extends Counting {
    @Override
    protected void map(Object offset, Text line, Context context)
        throws IOException, InterruptedException {
      if (delimiter == null) {
        for (StringTokenizer words = new StringTokenizer(line.toString()); words.hasMoreTokens();) {
          count(words.nextToken(), context);
        }
        return;
      }
      for (String word : delimiter.split(line.toString())) {
        if (!word.isEmpty()) {
          count(word, context);
        }
      }
    }
  }

  /** Emits (line, nothing); the identity reducer then writes the lines in byte order. */
  public static class LineMapper extends Mapper<Object, Text, Text, NullWritable> {
    @Override
    protected void map(Object offset, Text line, Context context)
        throws IOException, InterruptedException {
      context.write(line, NullWritable.get());
    }
  }
}
