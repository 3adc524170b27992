import java.io.DataInputStream;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.lang.reflect.Method;

import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.mapreduce.jobhistory.EventReader;
import org.apache.hadoop.mapreduce.jobhistory.EventWriter;
import org.apache.hadoop.mapreduce.jobhistory.HistoryEvent;

/** Rewrites a history file in the binary encoding, with Hadoop's own reader and writer. */
public class ToBinary {
  public static void main(String[] paths) throws Exception {
    EventReader reader = new EventReader(new DataInputStream(new FileInputStream(paths[0])));
    FSDataOutputStream sink = new FSDataOutputStream(new FileOutputStream(paths[1]), null);
    EventWriter writer = new EventWriter(sink, EventWriter.WriteMode.BINARY);
    Method write = EventWriter.class.getDeclaredMethod("write", HistoryEvent.class);
    write.setAccessible(true);
    for (HistoryEvent event; (event = reader.getNextEvent()) != null; ) {
      write.invoke(writer, event);
    }
    writer.close();
  }
}
