package dev.deice.core.steps.ttl;

import com.fasterxml.jackson.databind.JsonNode;
import dev.deice.core.policy.Policy;
import dev.deice.core.policy.PolicyKey;
import dev.deice.core.policy.PolicySource;
import dev.deice.core.policy.Step;
import dev.deice.core.problem.DeiceException;
import dev.deice.core.problem.ErrorCode;
import dev.deice.core.problem.Finding;
import dev.deice.core.runtime.text.Json;
import dev.deice.core.runtime.text.Units;
import dev.deice.core.steps.MaintenanceStep;
import dev.deice.core.steps.Outcome;
import dev.deice.core.steps.StepContext;
import dev.deice.core.steps.StepState;
import dev.deice.core.table.TableVersion;
import dev.deice.core.table.commit.SnapshotCommitter;
import dev.deice.core.table.retention.Protection;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;

/** The ttl step: drops, in one commit, every data file whose rows are all old. */
public final class TtlStep implements MaintenanceStep {
  private static final int MOST_PASSES = 5;
  private static final Instant NEVER = Instant.ofEpochMilli(Long.MAX_VALUE);

  @Override
  public void check(Policy policy, TableVersion table) {
    if (policy.get(PolicyKey.TTL).source() == PolicySource.DEFAULT) {
      throw new DeiceException(
          ErrorCode.INVALID_POLICY,
          "The step ttl needs the key ttl. Give a duration such as 90d, or none to keep this table's rows.");
    }
    if (policy.get(PolicyKey.WHERE).source() == PolicySource.OVERRIDE
        && !policy.includes(Step.COMPACT)) {
      throw new DeiceException(
          ErrorCode.INVALID_POLICY,
          "where limits only compaction, and ttl covers the whole table. Leave where out.");
    }
    if (policy.given(PolicyKey.TTL).isPresent()) {
      var unused = TtlColumn.of(policy, table.outline());
    }
  }

  @Override
  public Outcome run(StepContext context, StepState saved) {
    if (context.policy().given(PolicyKey.TTL).isEmpty()) {
      return new Outcome.Finished();
    }
    var counter = new RowCounter(context);
    while (true) {
      try {
        context.readingCurrent(() -> pass(context, counter)).ifPresent(saved::save);
        return new Outcome.Finished();
      } catch (SnapshotCommitter.ConcurrentCommitException e) {
        saved.countPass();
        if (saved.passes() >= MOST_PASSES) {
          String message = "ttl removed nothing, because writers kept changing the table first. ";
          String remedy = "Run again. If it keeps happening, run while the writer is paused.";
          context
              .findings()
              .accept(
                  Finding.warning(Finding.Code.TTL_INCOMPLETE, message + e.getMessage(), remedy));
          return new Outcome.Finished();
        }
      }
    }
  }

  private static Optional<TtlResult> pass(StepContext context, RowCounter counter) {
    Optional<Instant> protection =
        Protection.until(context.table().version(), context.clock().millis());
    if (protection.isPresent()) {
      context.findings().accept(Protection.finding(protection.get()));
      return Optional.empty();
    }
    TableMetadata table = context.branch().view(context.metadata());
    // The run's start, so that every round has the same cut-off.
    Instant began = Instant.ofEpochMilli(context.beganMillis());
    Instant cutoff =
        began.minus(context.policy().duration(PolicyKey.TTL)).truncatedTo(ChronoUnit.SECONDS);
    var age =
        new FileAge(
            TtlColumn.of(context.policy(), table), cutoff.toEpochMilli(), began.toEpochMilli());
    var plan = new TtlPlanner(context, table, age, counter);
    plan.leftAlone().ifPresent(context.findings());
    Optional<Snapshot> made = TtlCommit.madeBy(context.runId(), table);
    if (made.isPresent()) {
      return Optional.of(result(context, plan, List.of(), true).ofCommit(made.get()));
    }
    boolean refused = !context.acceptsLoss() && plan.removesMostRows();
    List<DeleteFile> deletes = plan.spentDeletes();
    TtlResult result = result(context, plan, deletes, !plan.oldFiles().isEmpty());
    return Optional.of(
        context
            .changes()
            .perform(
                () -> commit(context, plan, deletes, result, refused),
                () -> preview(context, plan, result, refused)));
  }

  private static TtlResult commit(
      StepContext context,
      TtlPlanner plan,
      List<DeleteFile> deletes,
      TtlResult result,
      boolean refused) {
    if (refused) {
      throw new DeiceException(
          ErrorCode.LOSS_NOT_ACCEPTED,
          "%s The run stopped before it changed anything. %s"
              .formatted(mostRows(result), accepting(context)));
    }
    if (result.files() == 0) {
      return result;
    }
    Snapshot made = context.committer().on(context.branch()).commit(new TtlCommit(plan, deletes));
    return result.withRollbackTo(String.valueOf(made.parentId()));
  }

  private static TtlResult preview(
      StepContext context, TtlPlanner plan, TtlResult result, boolean refused) {
    if (refused) {
      String message = mostRows(result) + " A run would stop there.";
      context
          .findings()
          .accept(Finding.warning(Finding.Code.LOSS_NOT_ACCEPTED, message, accepting(context)));
    }
    if (result.files() > 0) {
      context
          .findings()
          .accept(
              Finding.info(
                  Finding.Code.DELETE_COMMIT,
                  "ttl commits a snapshot whose operation is delete. That stops some streaming readers of the table, such as Spark's.",
                  "Set streaming-skip-delete-snapshots=true on each Spark stream that reads the table."));
    }
    return result.withMixed(plan.countMixed());
  }

  private static TtlResult result(
      StepContext context, TtlPlanner plan, List<DeleteFile> deletes, boolean removes) {
    List<TtlResult.Holder> holders = removes ? new HoldingRefs(context, plan).find() : List.of();
    return TtlResultBuilder.builder()
        .column(plan.age().column().name())
        .assumesUtc(!plan.age().column().isAbsolute())
        .cutoff(Instant.ofEpochMilli(plan.age().cutoffMillis()).toString())
        .files(plan.oldFiles().size())
        .rows(plan.oldFiles().stream().mapToLong(plan::rows).sum())
        .bytes(plan.oldFiles().stream().mapToLong(DataFile::fileSizeInBytes).sum())
        .deleteFiles(deletes.size())
        .tableRows(plan.live().dataFiles().mapToLong(plan::rows).sum())
        .nextDue(
            plan.nextCutoff()
                .map(Instant::ofEpochMilli)
                .map(time -> time.plus(context.policy().duration(PolicyKey.TTL)).toString())
                .orElse(null))
        .holders(holders.size())
        .heldBy(holders.stream().limit(TtlResult.MOST_HOLDERS).toList())
        .build();
  }

  private static String mostRows(TtlResult result) {
    boolean stored = 2 * result.rows() > result.tableRows();
    return "ttl would remove %s of %s, whose %s is before %s. That is over half%s."
        .formatted(
            Units.count(result.rows()),
            Units.count(result.tableRows(), "row"),
            result.column(),
            result.cutoff(),
            stored ? "" : " of those that have not been deleted");
  }

  private static String accepting(StepContext context) {
    return "Check ttl, ttlColumn and ttlFormat, and that the writer still runs. If the loss is meant, run once with --accept-loss, and name only %s."
        .formatted(context.table().name());
  }

  @Override
  public long dueMillis(StepContext context, StepState saved) {
    String next = saved.figures(TtlResult.NONE).nextDue();
    return Protection.until(context.table().version(), context.beganMillis())
        .or(() -> Optional.ofNullable(next).map(Instant::parse))
        .map(time -> time.isBefore(NEVER) ? time : NEVER)
        .orElse(NEVER)
        .toEpochMilli();
  }

  @Override
  public List<String> describe(JsonNode figures, boolean planned) {
    return Json.MAPPER.convertValue(figures, TtlResult.class).lines(planned);
  }
}
