package dev.deice.core.steps.analyze;

import static java.util.Objects.requireNonNull;

import dev.deice.core.runtime.ParallelTasks;
import dev.deice.core.runtime.ProgressListener;
import dev.deice.core.table.cleanup.WorkLimits;
import dev.deice.core.table.contents.LiveFilesReader;
import dev.deice.core.table.rows.DeleteIndex;
import dev.deice.core.table.rows.RewriteResources;
import dev.deice.core.table.rows.ScratchFolder;
import dev.deice.core.table.rows.TableFile;
import dev.deice.core.table.rows.UnsupportedFileException;
import dev.deice.core.table.rows.ValueReader;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import org.apache.iceberg.Schema;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.longlong.Roaring64NavigableMap;

/** Adds the values of files to the sketches of some columns, a batch of files at a time. */
final class SketchScan {
  static final int BATCH_FILES = 512;
  static final long BATCH_BYTES = 16L << 30;
  // Enough to hide the latency of small files.
  private static final int LEAST_THREADS = 16;
  private static final long MEMORY_EACH_THREAD = 32 << 20;
  private static final long DOWNLOADED_BYTES = 4L << 30;

  private final AnalyzedSnapshot target;
  private final WorkLimits limits;
  private final Schema columns;
  private final List<ColumnSketch> sketches;
  private final long memory = Runtime.getRuntime().maxMemory() / 8 * 3;
  private ScanProgress progress;

  SketchScan(
      AnalyzedSnapshot target, Schema columns, List<ColumnSketch> sketches, ScanProgress progress) {
    this.target = target;
    this.limits = target.context().limits();
    this.columns = columns;
    this.sketches = sketches;
    this.progress = progress;
  }

  /** Valid after a failure too. The sketches may then hold values of later files as well. */
  ScanProgress progress() {
    return progress;
  }

  /** Stops early if too many rows cannot be read. Pauses between files when the time is spent. */
  void run(SketchPlan plan, @Nullable SnapshotDeletes all) {
    long passed = 0;
    for (List<FileSource> some : batches(plan.sources(), FileSource::files, FileSource::bytes)) {
      long count = some.stream().mapToLong(FileSource::files).sum();
      if (passed + count > progress.files()) {
        List<TableFile> left = list(some).subList((int) (progress.files() - passed), (int) count);
        ScopedDeletes deletes = all == null ? new ScopedDeletes() : all.near(left);
        for (List<TableFile> batch : batches(left, file -> 1, TableFile::bytes)) {
          if (!Coverage.isNegligible(progress.skippedRows(), plan.expectedRows())) {
            return;
          }
          limits.budget().pauseIfSpent();
          read(batch, deletes, plan.total(FileSource::files));
        }
      }
      passed += count;
    }
  }

  /** Reads the rows of these files that the snapshot's deletes leave. */
  void run(List<TableFile> files, SnapshotFiles snapshot) {
    if (files.isEmpty()) {
      return;
    }
    ScopedDeletes deletes = SnapshotDeletes.readNear(snapshot, files);
    long all = progress.files() + files.size();
    for (List<TableFile> batch : batches(files, file -> 1, TableFile::bytes)) {
      limits.budget().pauseIfSpent();
      read(batch, deletes, all);
    }
  }

  static <T> List<List<T>> batches(
      List<T> items, ToLongFunction<T> files, ToLongFunction<T> bytes) {
    List<List<T>> batches = new ArrayList<>();
    for (int next = 0; next < items.size(); ) {
      int first = next;
      long count = 0;
      long size = 0;
      for (; next < items.size() && count < BATCH_FILES && size < BATCH_BYTES; next++) {
        count += files.applyAsLong(items.get(next));
        size += bytes.applyAsLong(items.get(next));
      }
      batches.add(items.subList(first, next));
    }
    return batches;
  }

  private List<TableFile> list(List<FileSource> sources) {
    Map<String, List<TableFile>> listed = new ConcurrentHashMap<>();
    LiveFilesReader.atOnce(
            limits.tasks(), sources.stream().map(FileSource::manifest).toList(), memory)
        .forEach(sources, source -> listed.put(source.manifest().path(), source.list()));
    return sources.stream()
        .flatMap(source -> requireNonNull(listed.get(source.manifest().path())).stream())
        .toList();
  }

  private void read(List<TableFile> batch, ScopedDeletes deletes, long all) {
    // Of two entries for one file, the later shows all rows that the earlier does.
    Map<String, TableFile> latest =
        batch.stream()
            .collect(
                Collectors.toMap(
                    TableFile::location,
                    file -> file,
                    BinaryOperator.maxBy(Comparator.comparingLong(TableFile::sequence))));
    List<TableFile> distinct =
        batch.stream().map(file -> requireNonNull(latest.get(file.location()))).distinct().toList();
    Function<TableFile, Roaring64NavigableMap> deleted = deletedPositions(distinct, deletes);
    ParallelTasks threads = threads(distinct);
    Map<String, ScanProgress> results = new ConcurrentHashMap<>();
    var done = new AtomicLong(progress.files());
    try (var reader =
        new ValueReader(target.table(), columns, resources(threads.width()), threads.width())) {
      threads.forEach(
          distinct,
          file -> {
            if (!file.equals(distinct.get(0))) {
              limits.budget().pauseIfSpent();
            }
            results.put(file.location(), read(reader, file, deleted));
            limits.budget().noteProgress();
            limits.listener().update("counting values", done.incrementAndGet(), all);
          });
    } finally {
      batch.stream()
          .takeWhile(file -> results.containsKey(file.location()))
          .forEach(file -> progress = progress.plus(requireNonNull(results.get(file.location()))));
    }
  }

  private ScanProgress read(
      ValueReader reader, TableFile file, Function<TableFile, Roaring64NavigableMap> deleted) {
    long bytes = Math.max(0, file.bytes());
    try {
      return new ScanProgress(1, bytes, reader.read(file, deleted.apply(file), sketches), 0, null);
    } catch (UnsupportedFileException e) {
      return new ScanProgress(
          1, bytes, 0, FileSource.rows(file.rows()), file.location() + ": " + e.reason());
    }
  }

  private Function<TableFile, Roaring64NavigableMap> deletedPositions(
      List<TableFile> data, ScopedDeletes deletes) {
    List<TableFile> applying = deletes.over(data);
    if (applying.isEmpty()) {
      return file -> new Roaring64NavigableMap();
    }
    RewriteResources resources = resources(1);
    try (var scratch = new ScratchFolder(resources)) {
      return DeleteIndex.load(target.table(), data, applying, scratch, resources)::positions;
    } catch (UnsupportedFileException e) {
      // Without the deletes, no row of these files is known to be live.
      return file -> {
        throw new UnsupportedFileException("Its deletes cannot be read. " + e.reason());
      };
    }
  }

  private ParallelTasks threads(List<TableFile> files) {
    long largest = files.stream().mapToLong(TableFile::bytes).reduce(1, Math::max);
    long room = Math.max(1, Math.min(DOWNLOADED_BYTES / largest, memory / MEMORY_EACH_THREAD));
    int useful = Math.max(LEAST_THREADS, 2 * Runtime.getRuntime().availableProcessors());
    return limits.tasks().atMost((int) Math.min(room, Math.min(useful, files.size())));
  }

  private RewriteResources resources(int shares) {
    RewriteResources share =
        RewriteResources.share(
            target.context().table().storage(), limits.tasks(), ProgressListener.SILENT, shares);
    return new RewriteResources(
        share.storage(), share.requests(), share.cores(), memory / shares, share.listener());
  }
}
