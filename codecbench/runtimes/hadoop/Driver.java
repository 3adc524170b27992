package codecbench;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;

import org.apache.hadoop.conf.Configuration;

/**
 * Serves driver.py: a line of hexadecimal words in, a line of JSON out. All the Java here keeps to
 * Java 8 and to Hadoop's own jars, so that it compiles wherever Hadoop 3 runs.
 */
public class Driver {
  public static void main(String[] argv) throws Exception {
    PrintStream replies = System.out;
    System.setOut(System.err); // log4j's default appender writes to System.out
    System.setProperty("org.apache.logging.log4j.level", "WARN"); // why a job failed is a warning
    boolean cluster = argv[0].equals("cluster");
    BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, "US-ASCII"));
    for (String line; (line = requests.readLine()) != null; ) {
      Object reply;
      try {
        reply = Collections.singletonMap("result", serve(words(line), cluster));
      } catch (Throwable failure) { // a misread length ends in OutOfMemoryError
        reply = Collections.singletonMap("error", failure.toString());
      }
      replies.println(json(reply));
      replies.flush();
    }
    System.exit(0);
  }

  /** A request is the verb, the number of arguments, the arguments, then keys and values. */
  static Object serve(List<String> words, boolean cluster) throws Exception {
    int end = 2 + Integer.parseInt(words.get(1));
    String[] a = words.subList(2, end).toArray(new String[0]);
    Configuration conf = configure(words.subList(end, words.size()), cluster);
    Codecs.emptyPool();
    switch (words.get(0)) {
      case "about": return Codecs.about(conf);
      case "compress": return FileVerbs.compress(conf, a[0], a[1], a[2]);
      case "decompress": return FileVerbs.decompress(conf, a[0], a[1]);
      case "lines": return FileVerbs.lines(conf, a[0], Long.parseLong(a[1]));
      case "seq_write": return FileVerbs.seqWrite(conf, a[0], a[1], a[2], a[3]);
      case "seq_read": return FileVerbs.seqRead(conf, a[0], a[1]);
      case "job": return JobRunner.run(conf, a[0], a[1], a[2], cluster);
      case "time_pass": return Passes.time(conf, a[0], a[1], a[2]);
      default: throw new IllegalArgumentException("unknown verb " + words.get(0));
    }
  }

  static Configuration configure(List<String> pairs, boolean cluster) {
    Configuration conf = new org.apache.hadoop.mapred.JobConf(); // knows the deprecated names
    for (int i = 0; i < pairs.size(); i += 2) {
      conf.set(pairs.get(i), pairs.get(i + 1));
    }
    Codecs.registerLzo(conf);
    if (!cluster) { // last, so that no property can lead elsewhere
      String scratch = System.getProperty("java.io.tmpdir");
      conf.set("mapreduce.framework.name", "local");
      conf.set("fs.defaultFS", "file:///");
      conf.unset("mapreduce.job.end-notification.url");
      conf.set("hadoop.tmp.dir", scratch);
      conf.set("mapreduce.cluster.local.dir", scratch + "/local");
      conf.set("mapreduce.jobtracker.staging.root.dir", scratch + "/staging");
      conf.setInt("mapreduce.client.completion.pollinterval", 5);
    }
    return conf;
  }

  static List<String> words(String line) {
    List<String> words = new ArrayList<>();
    for (String hex : line.split(" ", -1)) {
      byte[] bytes = new BigInteger("01" + hex, 16).toByteArray(); // 01 keeps leading zeros
      words.add(new String(bytes, 1, bytes.length - 1, StandardCharsets.UTF_8));
    }
    return words;
  }

  static String json(Object value) {
    if (value instanceof Map) {
      StringJoiner fields = new StringJoiner(",", "{", "}");
      ((Map<?, ?>) value).forEach((key, item) -> fields.add(json(key) + ":" + json(item)));
      return fields.toString();
    }
    if (value instanceof List) {
      StringJoiner items = new StringJoiner(",", "[", "]");
      ((List<?>) value).forEach(item -> items.add(json(item)));
      return items.toString();
    }
    if (value instanceof String) {
      StringBuilder text = new StringBuilder("\"");
      ((String) value).chars().forEach(c -> text.append(String.format("\\u%04x", c)));
      return text + "\"";
    }
    return String.valueOf(value);
  }
}
