import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapreduce.InputSplit;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.lib.input.CombineFileSplit;
import org.apache.hadoop.mapreduce.lib.input.CombineTextInputFormat;

/** Combine SIZE,SIZE... FILE...: prints CombineTextInputFormat's splits, one a line. */
class Combine {
  public static void main(String[] arguments) throws Exception {
    Job job = Job.getInstance();
    for (int n = 1; n < arguments.length; n++) {
      CombineTextInputFormat.addInputPath(job, new Path(arguments[n]));
    }
    for (String size : arguments[0].split(",")) {
      CombineTextInputFormat.setMaxInputSplitSize(job, Long.parseLong(size));
      for (InputSplit each : new CombineTextInputFormat().getSplits(job)) {
        CombineFileSplit split = (CombineFileSplit) each;
        for (int n = 0; n < split.getNumPaths(); n++) {
          System.out.printf(
              "%s:%d+%d ", split.getPath(n).getName(), split.getOffset(n), split.getLength(n));
        }
        System.out.println();
      }
    }
  }
}
