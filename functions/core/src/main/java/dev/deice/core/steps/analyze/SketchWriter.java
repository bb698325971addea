package dev.deice.core.steps.analyze;

import dev.deice.core.runtime.TableScope;
import dev.deice.core.runtime.text.Json;
import dev.deice.core.runtime.text.Units;
import dev.deice.core.storage.Storage;
import dev.deice.core.storage.TemporaryFolder;
import dev.deice.core.table.commit.OwnStatistics;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.iceberg.Files;
import org.apache.iceberg.GenericBlobMetadata;
import org.apache.iceberg.GenericStatisticsFile;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StatisticsFile;
import org.apache.iceberg.puffin.Blob;
import org.apache.iceberg.puffin.Puffin;
import org.apache.iceberg.puffin.PuffinWriter;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** Carries out a {@link SketchPlan}, and stores the sketches in a Puffin file. */
final class SketchWriter {
  /** Their sketches take up to 200 MB. A wider table is read once for each such group. */
  private static final int COLUMNS_AT_ONCE = 512;

  /** After reading less, a pass that fails to commit is simply repeated. */
  private static final long BYTES_WORTH_SAVING = 1L << 30;

  private final AnalyzedSnapshot target;
  private final Storage storage;
  private final SketchPlan plan;
  private final AnalyzeCheckpoint checkpoint;
  private final Consumer<AnalyzeResult> figures;
  private final Consumer<String> incomplete;
  private final String scope;
  private @Nullable SnapshotDeletes deletes;

  SketchWriter(
      AnalyzedSnapshot target,
      SketchPlan plan,
      AnalyzeCheckpoint checkpoint,
      Consumer<AnalyzeResult> figures,
      Consumer<String> incomplete) {
    this.target = target;
    this.storage = target.context().table().storage();
    this.plan = plan;
    this.checkpoint = checkpoint;
    this.figures = figures;
    this.incomplete = incomplete;
    scope =
        DigestUtils.sha256Hex(
            Json.bytes(
                List.of(
                    target.id(),
                    plan.base() == null ? "" : plan.base().input().location(),
                    plan.coverage(),
                    plan.sources().stream().map(source -> source.manifest().path()).toList())));
  }

  /** Empty if the sketches would mislead, or would replace what another engine needs. */
  Optional<StatisticsFile> write() {
    // The scan sizes its buffers and threads for the whole process.
    TableScope.current().share().holdAll();
    if (plan.base() == null) {
      deletes = new SnapshotDeletes(target.files());
    }
    try (var folder = TemporaryFolder.create()) {
      // The footer comes last, but Iceberg's writer takes its properties first.
      Path counted = folder.path().resolve("counted");
      ScanProgress read = count(counted);
      Coverage coverage = plan.coverage().plus(read.rows(), read.skippedRows());
      boolean usable =
          read.files() == plan.total(FileSource::files)
              && Coverage.isNegligible(coverage.skippedRows(), coverage.rows());
      if (read.skipped() != null) {
        incomplete.accept(
            "%s %s cannot be read, first in %s"
                .formatted(
                    usable
                        ? "The distinct values leave out some files:"
                        : "No distinct values were written:",
                    Units.count(coverage.skippedRows(), "row"),
                    read.skipped()));
      } else if (coverage.skippedRows() > 0) {
        incomplete.accept(
            "The distinct values still leave out %s that an earlier pass could not read."
                .formatted(Units.count(coverage.skippedRows(), "row")));
      }
      return usable ? store(counted, coverage, folder.path().resolve("whole")) : Optional.empty();
    } catch (IOException | UncheckedIOException e) {
      throw TemporaryFolder.failure(e);
    }
  }

  /** Returns the progress of the group of columns that had to skip the most. */
  private ScanProgress count(Path file) throws IOException {
    ScanProgress worst = ScanProgress.NONE;
    List<Types.NestedField> all = plan.columns();
    try (PuffinWriter writer = Puffin.write(Files.localOutput(file.toFile())).build()) {
      for (int first = 0; first < all.size(); first += COLUMNS_AT_ONCE) {
        var columns = new Schema(all.subList(first, Math.min(all.size(), first + COLUMNS_AT_ONCE)));
        ScanProgress read = count(first / COLUMNS_AT_ONCE, columns, writer);
        worst = read.skippedRows() >= worst.skippedRows() ? read : worst;
      }
    }
    return worst;
  }

  private ScanProgress count(int group, Schema columns, PuffinWriter writer) {
    List<Integer> ids = columns.columns().stream().map(Types.NestedField::fieldId).toList();
    AnalyzeCheckpoint.Group start =
        checkpoint
            .load(group, scope, Set.copyOf(ids))
            .orElseGet(
                () ->
                    new AnalyzeCheckpoint.Group(
                        plan.baseSketches(Set.copyOf(ids)), ScanProgress.NONE));
    List<ColumnSketch> sketches =
        ids.stream()
            .map(id -> start.sketches().computeIfAbsent(id, unused -> new ColumnSketch()))
            .toList();
    Iterable<Blob> blobs =
        () ->
            IntStream.range(0, ids.size())
                .mapToObj(index -> blob(ids.get(index), sketches.get(index)))
                .iterator();
    var scan = new SketchScan(target, columns, sketches, start.progress());
    Consumer<Boolean> record =
        saves -> {
          ScanProgress now = scan.progress();
          if (group == 0) {
            figures.accept(AnalyzeResult.read(start.progress(), now));
          }
          if (saves && now.files() > start.progress().files()) {
            checkpoint.save(target.id(), group, scope, now, blobs);
          }
        };
    try {
      scan.run(plan, deletes);
    } catch (RuntimeException e) {
      record.accept(true);
      throw e;
    }
    record.accept(
        plan.columns().size() > COLUMNS_AT_ONCE || scan.progress().bytes() >= BYTES_WORTH_SAVING);
    blobs.forEach(writer::add);
    return scan.progress();
  }

  private Blob blob(int fieldId, ColumnSketch sketch) {
    ValueSet gone = plan.gone().getOrDefault(fieldId, ValueSet.NONE);
    return ColumnSketch.toBlob(sketch.values().minus(gone), fieldId, target.snapshot());
  }

  private Optional<StatisticsFile> store(Path counted, Coverage coverage, Path whole)
      throws IOException {
    PuffinWriter writer =
        Puffin.write(Files.localOutput(whole.toFile()))
            .createdBy("deice")
            .set(SketchFile.STATE, Json.text(coverage))
            .build();
    try (writer) {
      if (!copy(new SketchFile(Files.localInput(counted.toFile())), (type, ids) -> true, writer)) {
        throw new IOException("A file cannot be copied");
      }
      for (StatisticsFile replaced : target.table().statisticsFiles()) {
        if (replaced.snapshotId() == target.id() && !keepOtherBlobs(replaced, writer)) {
          incomplete.accept(
              "No distinct values were written: they would replace %s, whose other blobs cannot be copied."
                  .formatted(replaced.path()));
          return Optional.empty();
        }
      }
    }
    String location = OwnStatistics.newSketchFile(target.table(), target.id());
    storage.upload(location, whole);
    return Optional.of(
        new GenericStatisticsFile(
            target.id(),
            location,
            writer.fileSize(),
            writer.footerSize(),
            GenericBlobMetadata.from(writer.writtenBlobsMetadata())));
  }

  /** A snapshot has one statistics file. Sketches of dropped columns are not kept. */
  private boolean keepOtherBlobs(StatisticsFile replaced, PuffinWriter writer) {
    Set<List<Object>> kept =
        replaced.blobMetadata().stream()
            .filter(
                blob ->
                    !blob.type().equals(ColumnSketch.TYPE)
                        || (blob.fields().stream().allMatch(this::exists)
                            && !SketchFile.isSketchOf(
                                plan.coverage().types().keySet(), blob.type(), blob.fields())))
            .map(blob -> List.<Object>of(blob.type(), blob.fields()))
            .collect(Collectors.toSet());
    return kept.isEmpty()
        || copy(
            SketchFile.of(storage, replaced),
            (type, ids) -> kept.contains(List.<Object>of(type, ids)),
            writer);
  }

  private boolean exists(int fieldId) {
    return target.table().schema().findField(fieldId) != null;
  }

  private static boolean copy(
      SketchFile from, BiPredicate<String, List<Integer>> wanted, PuffinWriter to) {
    return from.forEach(
        blob -> wanted.test(blob.type(), blob.inputFields()),
        (blob, content) ->
            to.add(
                new Blob(
                    blob.type(),
                    blob.inputFields(),
                    blob.snapshotId(),
                    blob.sequenceNumber(),
                    content,
                    null,
                    blob.properties())));
  }
}
