package codecbench;

import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Arrays;
import java.util.stream.IntStream;

import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.DataInputBuffer;
import org.apache.hadoop.io.IOUtils;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.WritableUtils;
import org.apache.hadoop.io.compress.CompressionCodec;
import org.apache.hadoop.mapred.IFile;
import org.apache.hadoop.mapred.IFileInputStream;
import org.apache.hadoop.mapreduce.RecordWriter;
import org.apache.hadoop.mapreduce.lib.input.FileSplit;
import org.apache.hadoop.mapreduce.lib.output.TextOutputFormat;

/**
 * Times one write and one read of some records through the classes that a task uses, in CPU
 * seconds of this thread. Each answer is the write, the read, and the records that were read.
 */
class Passes {
  static final Path SCRATCH = FileVerbs.local(System.getProperty("java.io.tmpdir") + "/pass");

  static Object time(Configuration conf, String format, String name, String in) throws Exception {
    CompressionCodec codec = name.isEmpty() ? null : Codecs.named(conf, name);
    byte[] raw = Files.readAllBytes(Paths.get(in));
    return format.equals("ifile") ? ifile(conf, codec, raw) : text(conf, codec, raw);
  }

  /** `raw` is a segment with no checksum. */
  static Object ifile(Configuration conf, CompressionCodec codec, byte[] raw) throws IOException {
    int[] fields = keysAndValues(raw);
    FileSystem files = FileSystem.getLocal(conf).getRaw();
    DataInputBuffer key = new DataInputBuffer();
    DataInputBuffer value = new DataInputBuffer();
    FSDataOutputStream file = files.create(SCRATCH);

    double start = seconds();
    IFile.Writer<Text, Text> writer =
        new IFile.Writer<>(conf, file, Text.class, Text.class, codec, null);
    for (int i = 0; i < fields.length; i += 3) {
      key.reset(raw, fields[i], fields[i + 1]);
      value.reset(raw, fields[i] + fields[i + 1], fields[i + 2]);
      writer.append(key, value);
    }
    writer.close();
    file.close();
    double written = seconds();

    // A reducer reads its input twice: whole when it fetches it, then by record as it merges.
    long stored = writer.getCompressedLength();
    try (InputStream checked = new IFileInputStream(files.open(SCRATCH), stored, conf);
        InputStream source = codec == null ? checked : codec.createInputStream(checked)) {
      IOUtils.readFully(source, raw, 0, raw.length);
    }
    long records = 0;
    IFile.Reader<Text, Text> reader = new IFile.Reader<>(conf, files, SCRATCH, codec, null);
    for (; reader.nextRawKey(key); records++) {
      reader.nextRawValue(value);
    }
    reader.close();
    return Arrays.asList(written - start, (seconds() - written) / 2, records);
  }

  /** For each record: where its key starts, the key's length and the value's length. */
  static int[] keysAndValues(byte[] segment) throws IOException {
    DataInputBuffer input = new DataInputBuffer();
    input.reset(segment, segment.length);
    IntStream.Builder fields = IntStream.builder();
    for (int keyLength; (keyLength = WritableUtils.readVInt(input)) >= 0; ) {
      int valueLength = WritableUtils.readVInt(input);
      fields.add(input.getPosition()).add(keyLength).add(valueLength);
      input.skipBytes(keyLength + valueLength);
    }
    return fields.build().toArray();
  }

  /** `raw` is whole lines. One with a tab is written as a key and a value, as a reducer's is. */
  static Object text(Configuration conf, CompressionCodec codec, byte[] raw) throws Exception {
    FileSystem files = FileSystem.getLocal(conf);
    Path path = SCRATCH.suffix(codec == null ? "" : codec.getDefaultExtension());
    Text key = new Text();
    Text value = new Text();
    OutputStream file = files.create(path);

    double start = seconds();
    RecordWriter<Text, Text> writer =
        Lines.writer(codec == null ? file : codec.createOutputStream(file));
    for (int line = 0, tab = -1, i = 0; i < raw.length; i++) {
      if (raw[i] == '\t' && tab < line) {
        tab = i;
      } else if (raw[i] == '\n') {
        key.set(raw, line, (tab < line ? i : tab) - line);
        value.set(raw, tab + 1, tab < line ? 0 : i - tab - 1);
        writer.write(key, tab < line ? null : value);
        line = i + 1;
      }
    }
    writer.close(null);
    double written = seconds();

    FileSplit whole = new FileSplit(path, 0, files.getFileStatus(path).getLen(), null);
    long records = FileVerbs.countLines(conf, whole);
    return Arrays.asList(written - start, seconds() - written, records);
  }

  /** Only a subclass may make TextOutputFormat's writer. */
  static class Lines extends TextOutputFormat<Text, Text> {
    static RecordWriter<Text, Text> writer(OutputStream sink) {
      return new LineRecordWriter<>(new DataOutputStream(sink), "\t");
    }
  }

  static double seconds() {
    return ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() / 1e9;
  }
}
