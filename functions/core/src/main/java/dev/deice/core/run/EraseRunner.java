package dev.deice.core.run;

import dev.deice.core.policy.Policy;
import dev.deice.core.policy.PolicyKey;
import dev.deice.core.policy.PolicySettings;
import dev.deice.core.policy.Step;
import dev.deice.core.problem.DeiceException;
import dev.deice.core.problem.ErrorCode;
import dev.deice.core.problem.Problem;
import dev.deice.core.run.report.Report;
import dev.deice.core.run.report.TableReport;
import dev.deice.core.run.request.TableRequest;
import dev.deice.core.run.state.RunState;
import dev.deice.core.runtime.TimeBudget;
import dev.deice.core.runtime.text.Json;
import dev.deice.core.runtime.text.Units;
import dev.deice.core.steps.MaintenanceStep;
import dev.deice.core.steps.StepContext;
import dev.deice.core.steps.compact.CompactionResult;
import dev.deice.core.steps.compact.Compactor;
import dev.deice.core.steps.compact.FileGroup;
import dev.deice.core.steps.compact.PurgePlanner;
import dev.deice.core.steps.erase.ErasureMark;
import dev.deice.core.steps.erase.ErasureQuery;
import dev.deice.core.steps.erase.ErasureReceipt;
import dev.deice.core.steps.erase.Matches;
import dev.deice.core.steps.erase.MatchingFile;
import dev.deice.core.steps.erase.StatisticsErasure;
import dev.deice.core.steps.erase.TableSearch;
import dev.deice.core.steps.manifests.ManifestRewriter;
import dev.deice.core.storage.FileTotals;
import dev.deice.core.storage.LocalStorage;
import dev.deice.core.storage.StateFolder;
import dev.deice.core.storage.StoredFile;
import dev.deice.core.storage.TemporaryFolder;
import dev.deice.core.table.CacheStore;
import dev.deice.core.table.OpenTable;
import dev.deice.core.table.TableCommitter;
import dev.deice.core.table.TableVersion;
import dev.deice.core.table.cleanup.CleanupOptions;
import dev.deice.core.table.cleanup.FileCleanup;
import dev.deice.core.table.commit.SnapshotCommitter;
import dev.deice.core.table.figures.Measurement;
import dev.deice.core.table.retention.ExpiryPlan;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

/**
 * Runs {@code deice erase}: removes deleted rows from storage, then searches again to prove it. A
 * failure is returned in the report, never thrown.
 */
public final class EraseRunner {
  private final Services services;
  private final TableRequest request;
  private final ErasureQuery query;
  private final Map<String, String> unsupportedFiles = new TreeMap<>();
  private final CurrentRun run;
  private FileTotals removed = FileTotals.NONE;
  private List<String> droppedTags = List.of();
  private @Nullable String endedAt;

  /** Erases the rows that match the request's {@code where}. A dry run only searches. */
  public EraseRunner(Services services, TableRequest request, boolean trustBounds) {
    this.services = services;
    PolicySettings own =
        PolicySettings.of(
            Map.of(PolicyKey.ENGINE.key(), "native", PolicyKey.STEPS.key(), "expire,sweep"));
    this.request = request.withOverrides(own.over(request.overrides()));
    this.run = new CurrentRun(services, RunState.of(this.request));
    this.query =
        new ErasureQuery(request.policy(Map.of()).get(PolicyKey.WHERE).value(), trustBounds);
  }

  /** Passes the cost to {@code announce} before anything is changed. */
  public TableReport run(Consumer<ErasureReceipt.Cost> announce) {
    TableReport report =
        Failures.attempt(
            () -> erase(services.open(request.table()), announce),
            problem -> TableReport.failed(request.table(), problem));
    new RunHistory(services.state(), request.table())
        .record("erase", request, report, services.clock().millis());
    return report;
  }

  private TableReport erase(OpenTable table, Consumer<ErasureReceipt.Cost> announce) {
    Measurement before = Measurement.of(table.version(), services.clock().millis());
    SearchPass first = searchTable(table, Set.of());
    if (request.dryRun() || first.visibleRows() > 0) {
      ErasureReceipt found = erasure(first, first, first.found(), null);
      return report(before, found, problemWith(found));
    }
    // All of a run's guards must pass before anything is written.
    RunGuards.checkAllowed(services, table, policy(table.version()));
    try (FileCleanup guards =
        contexts(table).cleanupForGuards(Optional.of(first.matches().erased()))) {
      guards.checkGuards();
      guards.refusal().ifPresent(DeiceException::raise);
    }
    announce.accept(first.cost());
    var lease = new TableLease(services, table.layout(), request.runId());
    lease.holdOrRefuse();
    var mark = new ErasureMark(contexts(table).create());
    return Failures.attempt(
        () -> {
          try {
            var statistics = StatisticsErasure.list(mark.context());
            mark.begin();
            statistics.drop(first.matches());
            statistics.delete(this::countRemoved);
            droppedTags = mark.dropTags(first.matches().ownTags());
            apply(table, first.matches());
          } finally {
            lease.release();
          }
          SearchPass last = searchTable(table, first.matches().files());
          List<MatchingFile> remaining =
              last.matches().matchingFiles(true, unsupportedFiles, last.holds());
          endedAt = mark.end(remaining).toString();
          ErasureReceipt done = erasure(first, last, remaining, receipt());
          return store(report(before, done, problemWith(done)));
        },
        problem -> reportFailure(before, first, mark, problem));
  }

  /** Writes a receipt, since the table may have changed. No match is reported as removed. */
  private TableReport reportFailure(
      Measurement before, SearchPass first, ErasureMark mark, Problem problem) {
    String why = "Erasing failed before a search showed it gone. Erase again.";
    List<MatchingFile> unproven = first.found().stream().map(file -> file.because(why)).toList();
    // If this fails too, the mark of a running erasure stays, and forbids more.
    endedAt =
        Failures.attempt(
                () -> Optional.of(mark.end(unproven).toString()),
                unmarked -> Optional.<String>empty())
            .orElse(null);
    return Failures.attempt(
        () -> store(report(before, erasure(first, first, unproven, receipt()), problem)),
        unstored -> TableReport.failed(request.table(), problem));
  }

  private ErasureReceipt erasure(
      SearchPass first, SearchPass last, List<MatchingFile> remaining, @Nullable String receipt) {
    return new ErasureReceipt(
        query.sql(),
        services.clock().instant().toString(),
        receipt != null,
        last.visibleRows(),
        last.matches().examined(),
        query.trustsBounds(),
        last.matches().ruledOut(),
        first.found(),
        first.cost(),
        run.of(Step.COMPACT).figures(CompactionResult.NONE).rewritten(),
        removed,
        remaining,
        receipt,
        receipt == null ? List.copyOf(first.matches().ownTags().keySet()) : droppedTags,
        endedAt);
  }

  private TableReport report(Measurement before, ErasureReceipt erasure, @Nullable Problem error) {
    return TableReport.readOnly(request.table(), before, List.of(), error, null)
        .withErasure(erasure);
  }

  private String receipt() {
    return services
        .state()
        .locate("receipts", request.table().toString(), request.runId() + ".json");
  }

  private TableReport store(TableReport report) {
    services.state().storage().write(receipt(), Json.bytes(new Report(List.of(report))));
    return report;
  }

  private static @Nullable Problem problemWith(ErasureReceipt erasure) {
    if (erasure.visibleRows() > 0) {
      return new Problem(
          ErrorCode.ROWS_VISIBLE,
          "Queries still return %s that match. Deleting them is the owner's act: run the DELETE, and then erase."
              .formatted(Units.count(erasure.visibleRows(), "row")));
    }
    if (erasure.remaining().isEmpty()) {
      return null;
    }
    String remedy =
        erasure.applied() ? "The report says why for each." : "--apply removes what it can.";
    return new Problem(
        ErrorCode.ROWS_REMAIN,
        "Matching rows or their values may still be stored in %s. %s"
            .formatted(Units.count(erasure.remaining().size(), "object"), remedy));
  }

  private record SearchPass(
      Matches matches, Map<ExpiryPlan.Hold, Set<Long>> holds, long visibleRows) {
    List<MatchingFile> found() {
      return matches.matchingFiles(false, Map.of(), holds);
    }

    ErasureReceipt.Cost cost() {
      return matches.cost(holds);
    }
  }

  private SearchPass searchTable(OpenTable table, Set<String> known) {
    TableMetadata metadata = current(table);
    TableSearch search = new TableSearch(table, metadata, query, services.limits(table), known);
    Matches matches = search.run();
    Set<String> data = matches.current(MatchingFile.Kind.DATA);
    return new SearchPass(
        matches,
        matches.holds(policy(table.version()), services.clock().millis()),
        data.isEmpty()
            ? 0
            : search.visibleRows(
                planner(table, metadata).rewrites(data, Set.of()).stream()
                    .map(FileGroup::task)
                    .toList()));
  }

  private void apply(OpenTable table, Matches found) {
    StepContext context = contexts(table).create();
    // This committer drops the table's statistics, which may derive from the erased rows.
    SnapshotCommitter committer = context.committer();
    // Plans hold the bounds of erased values, which a versioned state bucket would keep.
    try (var folder = TemporaryFolder.create()) {
      var plans = new StateFolder(new LocalStorage(), folder.path().toString());
      var compactor = new Compactor(context, run.of(Step.COMPACT), committer, plans);
      Set<String> data = found.current(MatchingFile.Kind.DATA);
      Set<String> deletes = found.current(MatchingFile.Kind.DELETES);
      if (!deletes.isEmpty() && context.policy().isOn(PolicyKey.CONVERT_EQUALITY_DELETES)) {
        // Otherwise every older file would have to be rewritten before an equality delete can go.
        compactor.compact(planner(table, current(table)).rewrites(data, Set.of()));
        compactor.compact(planner(table, current(table)).conversions(deletes));
      }
      compactor.compact(planner(table, current(table)).rewrites(data, deletes));
      compactor.compact(planner(table, current(table)).removals(deletes));
      unsupportedFiles.putAll(compactor.unsupportedFiles());
    }

    // Those commits left each removed file's bounds in a manifest entry.
    Set<String> manifests =
        searchTable(table, found.files()).matches().current(MatchingFile.Kind.MANIFEST);
    if (!manifests.isEmpty()) {
      var unused =
          new ManifestRewriter(committer, current(table), services.listener(), manifests).commit();
    }
    expireAndSweep(table, searchTable(table, found.files()).matches().erased());
    // Earlier runs' plans, checkpoints and caches can hold erased values too, and only save time.
    Stream.of("compaction", "checkpoints")
        .forEach(folder -> services.state().blank(folder, request.table().toString()));
    CacheStore.blank(services.state(), table);
  }

  private void expireAndSweep(OpenTable table, CleanupOptions.Erased erased) {
    StepContext context = contexts(table).create(Optional.of(erased));
    try {
      for (Step step : context.policy().steps()) {
        var unused = MaintenanceStep.of(step).run(context, run.of(step));
      }
    } finally {
      context.cleanup().close();
      removed = removed.plus(context.cleanup().log().removed());
    }
  }

  private synchronized void countRemoved(StoredFile file) {
    removed = removed.plus(file);
  }

  private StepContextFactory contexts(OpenTable table) {
    return new StepContextFactory(services, table, run, TimeBudget.unlimited(services.clock()));
  }

  private Policy policy(TableVersion version) {
    return request.policy(version.properties());
  }

  private PurgePlanner planner(OpenTable table, TableMetadata metadata) {
    return new PurgePlanner(table, metadata, services.limits(table).tasks(), services.listener());
  }

  private static TableMetadata current(OpenTable table) {
    return new TableCommitter(table).parse(table.refresh());
  }
}
