import java.io.BufferedReader;
import java.io.InputStreamReader;

import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapreduce.InputSplit;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.RecordReader;
import org.apache.hadoop.mapreduce.TaskAttemptID;
import org.apache.hadoop.mapreduce.lib.input.CombineFileSplit;
import org.apache.hadoop.mapreduce.lib.input.CombineTextInputFormat;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.input.FileSplit;
import org.apache.hadoop.mapreduce.lib.input.SequenceFileInputFormat;
import org.apache.hadoop.mapreduce.task.TaskAttemptContextImpl;

/** Answers each line of `combine|records TAB SIZE TAB FILE...` with a line of Hadoop's splits. */
class Splits {
  public static void main(String[] arguments) throws Exception {
    BufferedReader requests = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = requests.readLine()) != null; System.out.println()) {
      String[] words = line.split("\t");
      Job job = Job.getInstance();
      FileInputFormat.setMaxInputSplitSize(job, Long.parseLong(words[1]));
      for (int n = 2; n < words.length; n++) {
        FileInputFormat.addInputPath(job, new Path(words[n]));
      }
      if (words[0].equals("combine")) {
        combine(job);
      } else {
        records(job);
      }
    }
  }

  static void combine(Job job) throws Exception {
    for (InputSplit each : new CombineTextInputFormat().getSplits(job)) {
      CombineFileSplit split = (CombineFileSplit) each;
      for (int n = 0; n < split.getNumPaths(); n++) {
        String name = split.getPath(n).getName();
        System.out.printf("%s:%d+%d,", name, split.getOffset(n), split.getLength(n));
      }
      System.out.print(" ");
    }
  }

  static void records(Job job) throws Exception {
    var format = new SequenceFileInputFormat<>();
    var context = new TaskAttemptContextImpl(job.getConfiguration(), new TaskAttemptID());
    for (InputSplit split : format.getSplits(job)) {
      try (RecordReader<?, ?> reader = format.createRecordReader(split, context)) {
        reader.initialize(split, context);
        long count = 0;
        while (reader.nextKeyValue()) {
          count++;
        }
        System.out.printf("%d+%d=%d ", ((FileSplit) split).getStart(), split.getLength(), count);
      }
    }
  }
}
