package dev.deice.cli.demo;

import dev.deice.core.storage.Storage;
import dev.deice.core.table.StorageFileIO;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;

/** A FileIO that can backdate the local files it writes. An object store sets its own times. */
final class BackdatedFileIO implements FileIO {
  private static final long serialVersionUID = 1L;

  private final transient Queue<Path> undated = new ConcurrentLinkedQueue<>();
  private final FileIO objects;

  BackdatedFileIO(Storage storage) {
    objects = new StorageFileIO(storage);
  }

  /** Sets the modification time of every file written since the last call. */
  void date(Instant time) throws IOException {
    for (Path file = undated.poll(); file != null; file = undated.poll()) {
      if (Files.exists(file)) {
        Files.setLastModifiedTime(file, FileTime.from(time));
      }
    }
  }

  @Override
  public InputFile newInputFile(String location) {
    return location.contains("://")
        ? objects.newInputFile(location)
        : org.apache.iceberg.Files.localInput(location);
  }

  @Override
  public OutputFile newOutputFile(String location) {
    if (location.contains("://")) {
      return objects.newOutputFile(location);
    }
    undated.add(Path.of(location));
    return org.apache.iceberg.Files.localOutput(location);
  }

  /** Deletes nothing, so that the demo's sweep has files to find. */
  @Override
  public void deleteFile(String location) {}
}
