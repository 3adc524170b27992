package codecbench;

import java.io.ByteArrayOutputStream;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.compress.CompressionCodec;
import org.apache.hadoop.io.compress.CompressionCodecFactory;
import org.apache.hadoop.mapreduce.MRJobConfig;
import org.apache.hadoop.util.ReflectionUtils;
import org.apache.hadoop.util.VersionInfo;

/** Which codecs this Hadoop can run. */
class Codecs {
  static final String[] LZO_PACKAGES = {"com.hadoop.compression.lzo", "io.airlift.compress.lzo"};
  static List<String> lzo;

  static Map<String, Object> about(Configuration conf) {
    List<String> runnable = new ArrayList<>();
    for (Class<?> codec : CompressionCodecFactory.getCodecClasses(conf)) {
      if (works(conf, codec.getName())) {
        runnable.add(codec.getName());
      }
    }
    Map<String, Object> about = new HashMap<>();
    about.put("version", VersionInfo.getVersion());
    about.put("codecs", runnable);
    return about;
  }

  /** LZO does not ship with Hadoop: use hadoop-lzo if it works here, or else aircompressor. */
  static void registerLzo(Configuration conf) {
    if (lzo == null) {
      lzo = new ArrayList<>();
      for (String source : LZO_PACKAGES) {
        if (lzo.isEmpty() && works(conf, source + ".LzoCodec")) {
          lzo.add(source + ".LzoCodec");
          lzo.add(source + ".LzopCodec");
        }
      }
    }
    List<String> names = new ArrayList<>(conf.getTrimmedStringCollection("io.compression.codecs"));
    names.removeIf(name -> name.startsWith(LZO_PACKAGES[0]));
    names.addAll(lzo);
    conf.set("io.compression.codecs", String.join(",", names));
    // aircompressor cannot read lzop back from an IFile, which has no end marker. hadoop-lzo can.
    if ((LZO_PACKAGES[1] + ".LzopCodec").equals(conf.get(MRJobConfig.MAP_OUTPUT_COMPRESS_CODEC))) {
      conf.set(MRJobConfig.MAP_OUTPUT_COMPRESS_CODEC, LZO_PACKAGES[1] + ".LzoCodec");
    }
  }

  static CompressionCodec named(Configuration conf, String name) throws ClassNotFoundException {
    CompressionCodec known = name.contains(".")
        ? null : new CompressionCodecFactory(conf).getCodecByName(name);
    return known != null
        ? known : (CompressionCodec) ReflectionUtils.newInstance(conf.getClassByName(name), conf);
  }

  /** A codec whose native library is missing loads, and fails only when it is used. */
  static boolean works(Configuration conf, String name) {
    try {
      CompressionCodec codec = named(conf, name);
      // Not a pooled compressor: the pool would keep this one's buffer size for later requests.
      try (OutputStream sink =
          codec.createOutputStream(new ByteArrayOutputStream(), codec.createCompressor())) {
        sink.write(new byte[1]);
      }
      return true;
    } catch (Exception | LinkageError missing) {
      return false;
    }
  }

  /** CodecPool keeps the buffer sizes and levels of earlier requests, as no fresh task would. */
  static void emptyPool() throws ReflectiveOperationException {
    for (String name : new String[] {"compressorPool", "decompressorPool"}) {
      java.lang.reflect.Field pool =
          org.apache.hadoop.io.compress.CodecPool.class.getDeclaredField(name);
      pool.setAccessible(true);
      ((Map<?, ?>) pool.get(null)).clear();
    }
  }
}
