package codecbench;

import com.sun.management.OperatingSystemMXBean;
import java.io.File;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.UUID;

import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.mapreduce.Counter;
import org.apache.hadoop.mapreduce.CounterGroup;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.util.ShutdownHookManager;

/** Runs a job, on the local runner or on the cluster, and reports its counters and times. */
class JobRunner {
  static Object run(Configuration conf, String name, String in, String out, boolean cluster)
      throws Exception {
    Job job = Jobs.define(conf, name);
    Path input = FileVerbs.local(in);
    Path output = FileVerbs.local(out);
    return cluster ? runStaged(job, input, output) : runTimed(job, input, output);
  }

  /** The cluster cannot see our files: they go to a private folder in the user's home there. */
  static Object runStaged(Job job, Path input, Path output) throws Exception {
    FileSystem files = FileSystem.get(job.getConfiguration());
    Path folder = files.makeQualified(new Path("codecbench-" + UUID.randomUUID()));
    Runnable cleanUp = () -> {
      try {
        if (job.getJobID() != null && !job.isComplete()) {
          job.killJob();
        }
      } catch (IOException | IllegalStateException neverSubmitted) {
        neverSubmitted.printStackTrace();
      }
      try {
        files.delete(folder, true);
      } catch (IOException failure) {
        failure.printStackTrace();
      }
    };
    ShutdownHookManager.get().addShutdownHook(cleanUp, FileSystem.SHUTDOWN_HOOK_PRIORITY + 1);
    try {
      files.mkdirs(folder, new FsPermission("700"));
      Path staged = new Path(folder, input.getName());
      Path written = new Path(folder, "_output");
      files.copyFromLocalFile(input, staged);
      job.setJarByClass(Jobs.class);
      Map<String, Object> run = runTimed(job, staged, written);
      Object taskMillis = ((Map<?, ?>) run.get("counters")).get("CPU_MILLISECONDS");
      run.put("cpu_seconds", taskMillis == null ? 0 : (Long) taskMillis / 1e3);
      files.copyToLocalFile(written, output);
      return run;
    } finally {
      cleanUp.run();
      ShutdownHookManager.get().removeShutdownHook(cleanUp);
    }
  }

  static Map<String, Object> runTimed(Job job, Path input, Path output) throws Exception {
    FileVerbs.addInput(job, input);
    FileOutputFormat.setOutputPath(job, output);
    System.gc(); // the last job's garbage is not this job's cost
    double cpu = cpuSeconds();
    long start = System.nanoTime();
    boolean succeeded = job.waitForCompletion(false);
    Map<String, Object> run = new LinkedHashMap<>();
    run.put("wall_seconds", (System.nanoTime() - start) / 1e9);
    run.put("cpu_seconds", cpuSeconds() - cpu);
    awaitLocalRunner();
    if (!succeeded) {
      throw new IOException("the job failed");
    }
    run.put("counters", counters(job));
    return run;
  }

  /** It cleans up, and logs why a job failed, only after it has reported the job's end. */
  static void awaitLocalRunner() throws InterruptedException {
    for (Thread thread : Thread.getAllStackTraces().keySet()) {
      if (thread.getClass().getName().endsWith("LocalJobRunner$Job")) {
        thread.join();
      }
    }
  }

  static Map<String, Long> counters(Job job) throws IOException {
    Map<String, Long> counters = new LinkedHashMap<>();
    for (CounterGroup group : job.getCounters()) {
      boolean hadoops = group.getName().startsWith("org.apache.hadoop.")
          || group.getName().equals("Shuffle Errors");
      for (Counter counter : group) {
        counters.put((hadoops ? "" : group.getName() + ".") + counter.getName(), counter.getValue());
      }
    }
    return counters;
  }

  /** The JVM's, less its compilers' where Linux tells: they work in bursts long after warm-up. */
  static double cpuSeconds() {
    long nanos = ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getProcessCpuTime();
    File[] threads = new File("/proc/self/task").listFiles();
    for (File thread : threads == null ? new File[0] : threads) {
      try {
        if (firstLine(thread, "comm").contains("CompilerThre")) {
          nanos -= Long.parseLong(firstLine(thread, "schedstat").split(" ")[0]);
        }
      } catch (IOException ended) {
        continue; // compiler threads never end
      }
    }
    return nanos / 1e9;
  }

  static String firstLine(File folder, String name) throws IOException {
    return Files.readAllLines(folder.toPath().resolve(name)).get(0);
  }
}
