package dev.deice.core.steps.analyze;

import dev.deice.core.problem.DeiceException;
import dev.deice.core.problem.ErrorCode;
import dev.deice.core.problem.Finding;
import dev.deice.core.runtime.TimeBudget;
import dev.deice.core.steps.StepContext;
import dev.deice.core.steps.StepState;
import dev.deice.core.table.TableVersion;
import dev.deice.core.table.retention.MetadataCommit;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.apache.iceberg.PartitionStatisticsFile;
import org.apache.iceberg.StatisticsFile;
import org.apache.iceberg.TableMetadata;

/** Gives one snapshot the statistics that it lacks, in one commit that adds no snapshot. */
final class AnalyzePass {
  private final AnalyzedSnapshot target;
  private final StepContext context;
  private final StepState saved;
  private final AnalyzeCheckpoint checkpoint;
  private final PartitionWriter partitions;

  AnalyzePass(AnalyzedSnapshot target, StepState saved, AnalyzeCheckpoint checkpoint) {
    this.target = target;
    this.context = target.context();
    this.saved = saved;
    this.checkpoint = checkpoint;
    this.partitions = new PartitionWriter(target, this::incomplete);
  }

  void estimate() {
    reading(
        () -> {
          Optional<SketchPlan> plan = new SketchPlanner(target).plan();
          plan.ifPresent(
              due -> {
                note(AnalyzeResult.because(due.reason()));
                note(
                    AnalyzeResult.read(
                        due.total(FileSource::files),
                        due.total(FileSource::bytes),
                        due.total(FileSource::rows)));
                due.deletions().stream()
                    .flatMap(diff -> diff.affected().stream())
                    .forEach(file -> note(AnalyzeResult.read(1, file.bytes(), file.rows())));
              });
          note(
              AnalyzeResult.written(
                  target.id(),
                  plan.map(due -> due.columns().size()).orElse(0),
                  partitions.estimate().partitions()));
        });
  }

  /** If {@code onlyNewFiles} is set, it does nothing where it would have to read all files. */
  void run(boolean onlyNewFiles) {
    reading(
        () -> {
          Optional<SketchPlan> plan = new SketchPlanner(target).plan().map(this::afterDeletes);
          if (!onlyNewFiles || plan.map(due -> due.base() != null).orElse(true)) {
            write(plan);
          }
        });
    checkpoint.clear();
  }

  private SketchPlan afterDeletes(SketchPlan plan) {
    if (plan.deletions().isEmpty()) {
      return plan;
    }
    Optional<AnalyzeCheckpoint.Head> resumed = checkpoint.headOf(target.id());
    var deleted = new DeletedValues(target, plan, this::note);
    Optional<String> reason;
    try {
      reason = resumed.map(AnalyzeCheckpoint.Head::fullPassReason).or(deleted::find);
    } catch (TimeBudget.SpentException e) {
      // The comparison starts afresh in each round, whereas a full pass goes on.
      checkpoint.saveHead(
          target.id(), resumed.isPresent() ? "comparing the deleted rows took too long" : null);
      throw e;
    }
    if (reason.isEmpty()) {
      return deleted.plan();
    }
    checkpoint.saveHead(target.id(), reason.get());
    return new SketchPlanner(target).all(reason.get());
  }

  private void write(Optional<SketchPlan> plan) {
    plan.ifPresent(due -> note(AnalyzeResult.because(due.reason())));
    Optional<StatisticsFile> sketches =
        plan.flatMap(
            due -> new SketchWriter(target, due, checkpoint, this::note, this::incomplete).write());
    PartitionWriter.Written counts = partitions.write();
    if ((sketches.isPresent() || counts.file() != null)
        && commit(sketches, Optional.ofNullable(counts.file()))) {
      int columns = sketches.isPresent() ? plan.orElseThrow().columns().size() : 0;
      note(AnalyzeResult.written(target.id(), columns, counts.partitions()));
    }
  }

  private boolean commit(
      Optional<StatisticsFile> sketches, Optional<PartitionStatisticsFile> counts) {
    String own = sketches.map(StatisticsFile::path).orElseGet(() -> counts.orElseThrow().path());
    UnaryOperator<TableMetadata> edit =
        table -> {
          TableMetadata.Builder next = TableMetadata.buildFrom(table);
          sketches.ifPresent(next::setStatistics);
          counts.ifPresent(next::setPartitionStatistics);
          return next.build();
        };
    boolean committed =
        MetadataCommit.guarded(context.table(), context.changes(), context.sleeper())
            .commit(
                base -> isUnchangedIn(base) || filesIn(base).contains(own),
                (base, valid) -> isUnchangedIn(base) ? Optional.of(edit) : Optional.empty());
    if (!committed) {
      incomplete(
          "The statistics of snapshot %d were discarded: meanwhile it expired, it got other statistics, or rows were erased."
              .formatted(target.id()));
    }
    return committed;
  }

  private boolean isUnchangedIn(TableVersion now) {
    TableVersion then = target.version();
    return now.snapshots().containsKey(target.id())
        && filesIn(now).equals(filesIn(then))
        && Coverage.erasures(now.properties()).equals(Coverage.erasures(then.properties()));
  }

  private List<String> filesIn(TableVersion version) {
    return version.statistics().stream()
        .filter(statistics -> statistics.snapshot() == target.id())
        .map(TableVersion.Statistics::file)
        .toList();
  }

  /** A file that another run's expiry has taken is a conflict, which the next round resolves. */
  private void reading(Runnable work) {
    try {
      work.run();
    } catch (DeiceException e) {
      if (e.isBadFile()) {
        TableVersion now = context.table().refresh();
        if (!now.snapshots().keySet().containsAll(target.version().snapshots().keySet())
            || !now.statistics().containsAll(target.version().statistics())) {
          throw new DeiceException(
              ErrorCode.COMMIT_CONFLICT,
              context.table().name() + " changed while it was being read.",
              e);
        }
      }
      throw e;
    }
  }

  private void note(AnalyzeResult more) {
    saved.update(AnalyzeResult.NONE, figures -> figures.plus(more));
  }

  private void incomplete(String message) {
    String remedy =
        "Run again. If a file cannot be read, rewrite it with the engine that wrote it.";
    context.findings().accept(Finding.warning(Finding.Code.STATISTICS_INCOMPLETE, message, remedy));
  }
}
