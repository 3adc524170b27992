import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.TaskCounter;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;

/** A user's own job, which knows nothing of codecbench. It numbers lines by their offsets. */
public class Pasted extends Configured implements Tool {
  public int run(String[] paths) throws Exception {
    Job job = Job.getInstance(getConf());
    // PASTE HERE
    FileInputFormat.addInputPath(job, new Path(paths[0]));
    FileOutputFormat.setOutputPath(job, new Path(paths[1]));
    if (!job.waitForCompletion(false)) {
      return 1;
    }
    System.out.println(
        job.getCounters().findCounter(TaskCounter.MAP_OUTPUT_MATERIALIZED_BYTES).getValue());
    return 0;
  }

  public static void main(String[] arguments) throws Exception {
    Configuration conf = new Configuration();
    conf.setInt("mapreduce.client.completion.pollinterval", 10);
    conf.set("hadoop.tmp.dir", System.getProperty("user.dir"));
    conf.set("mapreduce.jobtracker.staging.root.dir", System.getProperty("user.dir"));
    System.exit(ToolRunner.run(conf, new Pasted(), arguments));
  }
}
