package codecbench;

import java.io.BufferedOutputStream;
import java.io.BufferedReader;
import java.io.File;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;

import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.IOUtils;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.SequenceFile;
import org.apache.hadoop.io.SequenceFile.CompressionType;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.io.compress.CompressionCodec;
import org.apache.hadoop.io.compress.CompressionCodecFactory;
import org.apache.hadoop.mapreduce.InputSplit;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.RecordReader;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.hadoop.mapreduce.TaskAttemptID;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.input.FileSplit;
import org.apache.hadoop.mapreduce.lib.input.TextInputFormat;
import org.apache.hadoop.mapreduce.task.TaskAttemptContextImpl;
import org.apache.hadoop.util.ReflectionUtils;

/** What Hadoop does with one local file. */
class FileVerbs {
  static Path local(String name) {
    return new Path("file", null, name);
  }

  /** Input paths are globs, so a name's own brackets and stars are escaped. */
  static void addInput(Job job, Path path) throws IOException {
    String literal = path.toUri().getPath().replaceAll("[\\[\\]{}*?\\\\]", "\\\\$0");
    FileInputFormat.addInputPath(
        job, new Path(path.toUri().getScheme(), path.toUri().getAuthority(), literal));
  }

  static Object compress(Configuration conf, String codec, String in, String out) throws Exception {
    try (InputStream source = new FileInputStream(in);
        OutputStream file = new FileOutputStream(out);
        OutputStream sink = Codecs.named(conf, codec).createOutputStream(file)) {
      IOUtils.copyBytes(source, sink, conf, false);
    }
    return null;
  }

  static Object decompress(Configuration conf, String in, String out) throws IOException {
    CompressionCodec codec = new CompressionCodecFactory(conf).getCodec(local(in));
    if (codec == null) {
      throw new IOException("no codec is registered for " + new File(in).getName());
    }
    try (InputStream file = new java.io.BufferedInputStream(new FileInputStream(in));
        InputStream source = codec.createInputStream(file);
        OutputStream sink = new FileOutputStream(out)) {
      IOUtils.copyBytes(source, sink, 1 << 16, false);
    }
    return null;
  }

  static Object lines(Configuration conf, String in, long splitBytes) throws Exception {
    Job job = Job.getInstance(conf);
    addInput(job, local(in));
    FileInputFormat.setMinInputSplitSize(job, splitBytes);
    FileInputFormat.setMaxInputSplitSize(job, splitBytes);
    List<FileSplit> splits = new ArrayList<>();
    for (InputSplit split : new TextInputFormat().getSplits(job)) {
      splits.add((FileSplit) split);
    }
    splits.sort(Comparator.comparing(FileSplit::getPath).thenComparingLong(FileSplit::getStart));
    List<Object> rows = new ArrayList<>();
    for (FileSplit split : splits) {
      long records = countLines(job.getConfiguration(), split);
      rows.add(Arrays.asList(
          split.getStart(), split.getLength(), records, split.getPath().getName()));
    }
    return rows;
  }

  static long countLines(Configuration conf, FileSplit split) throws Exception {
    TaskAttemptContext context = new TaskAttemptContextImpl(conf, new TaskAttemptID());
    long records = 0;
    try (RecordReader<?, ?> reader = new TextInputFormat().createRecordReader(split, context)) {
      reader.initialize(split, context);
      while (reader.nextKeyValue()) {
        records++;
      }
    }
    return records;
  }

  static Object seqWrite(Configuration conf, String kind, String codec, String in, String out)
      throws Exception {
    CompressionType type = CompressionType.valueOf(kind);
    try (BufferedReader source = Files.newBufferedReader(Paths.get(in));
        FSDataOutputStream sink =
            new FSDataOutputStream(new BufferedOutputStream(new FileOutputStream(out)), null);
        SequenceFile.Writer writer = SequenceFile.createWriter(conf,
            SequenceFile.Writer.stream(sink),
            SequenceFile.Writer.keyClass(LongWritable.class),
            SequenceFile.Writer.valueClass(Text.class),
            SequenceFile.Writer.compression(
                type, type == CompressionType.NONE ? null : Codecs.named(conf, codec)))) {
      long number = 0;
      for (String line; (line = source.readLine()) != null; ) {
        writer.append(new LongWritable(number++), new Text(line));
      }
    }
    return null;
  }

  static Object seqRead(Configuration conf, String in, String out) throws IOException {
    try (SequenceFile.Reader reader =
            new SequenceFile.Reader(conf, SequenceFile.Reader.file(local(in)));
        OutputStream sink = new BufferedOutputStream(new FileOutputStream(out))) {
      Writable key = (Writable) ReflectionUtils.newInstance(reader.getKeyClass(), conf);
      Writable value = (Writable) ReflectionUtils.newInstance(reader.getValueClass(), conf);
      while (reader.next(key, value)) {
        sink.write((key + "\t" + value + "\n").getBytes(StandardCharsets.UTF_8));
      }
    }
    return null;
  }
}
