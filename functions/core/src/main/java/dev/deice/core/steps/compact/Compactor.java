package dev.deice.core.steps.compact;

import dev.deice.core.problem.DeiceException;
import dev.deice.core.steps.FileGroupId;
import dev.deice.core.steps.Outcome;
import dev.deice.core.steps.StepContext;
import dev.deice.core.steps.StepState;
import dev.deice.core.storage.FileTotals;
import dev.deice.core.storage.StateFolder;
import dev.deice.core.table.TableVersion;
import dev.deice.core.table.cleanup.WorkLimits;
import dev.deice.core.table.commit.SnapshotCommitter;
import dev.deice.core.table.rows.OriginsFile;
import dev.deice.core.table.rows.RewriteResources;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

/**
 * Plans, rewrites and commits compactions for the command line, the stack's workers and {@code
 * erase}. The three stages communicate through the {@link PlanStore}, so each can run in a
 * different process.
 */
public final class Compactor {
  private final StepContext context;
  private final StepState saved;
  private final SnapshotCommitter committer;
  private final PlanStore store;
  private @Nullable TableMetadata parsed;

  public Compactor(StepContext context, StepState saved) {
    this(context, saved, context.committer().maintaining(context.branch()), context.state());
  }

  public Compactor(
      StepContext context, StepState saved, SnapshotCommitter committer, StateFolder plans) {
    this.context = context;
    this.saved = saved;
    this.committer = committer;
    this.store = new PlanStore(plans, context.table().name());
  }

  /** Plans again after each pass, because a pass can leave dangling deletes and small outputs. */
  public Outcome compact(GroupExecutor executor) {
    Optional<Outcome> outcome = Optional.empty();
    while (outcome.isEmpty()) {
      CompactionPlanner.Plan plan = plan(executor.workers());
      outcome =
          context
              .changes()
              .perform(
                  () -> pass(store(plan), executor),
                  () -> {
                    saved.save(plan.expected());
                    return Optional.of(new Outcome.Finished());
                  });
    }
    return outcome.get();
  }

  public void compact(List<FileGroup> groups) {
    var unused =
        new LocalExecutor(context)
            .rewrite(
                store(new CompactionPlanner.Plan(groups, CompactionResult.NONE)).groupIds(), this);
  }

  private Optional<Outcome> pass(StoredPlan plan, GroupExecutor executor) {
    boolean last = saved.passes() >= executor.mostPasses();
    List<SkippedFiles> left = new ArrayList<>(plan.expected().leftAlone());
    if (last && !plan.groupIds().isEmpty()) {
      FileTotals rest = plan.expected().rewritten();
      left.add(
          new SkippedFiles(
              "Work remains after %d passes, as when a writer keeps changing the files. The next run goes on."
                  .formatted(executor.mostPasses()),
              rest.files(),
              rest.bytes(),
              null));
    }
    boolean finished = last || plan.groupIds().isEmpty();
    // The first plan has counted the live files before the step, and the last counts them after.
    LiveTotals live = plan.expected().liveBefore();
    CompactionResult sofar = figures().plus(CompactionResult.NONE.withLiveBefore(live));
    saved.save(
        sofar
            .withFirstGroups(List.of())
            .withLeftAlone(left)
            .withLiveAfter(finished ? live : null)
            .withReason(sofar.groups() == 0 ? plan.expected().reason() : null));
    if (finished) {
      CompactionFindings.of(figures(), plan, unsupportedFiles()).ifPresent(context.findings());
      return Optional.of(new Outcome.Finished());
    }
    Optional<Outcome> awaited = executor.rewrite(plan.groupIds(), this);
    if (awaited.isEmpty()) {
      saved.countPass();
    }
    return awaited;
  }

  /** Plans on the current snapshot, within the run's remaining size and file limits. */
  CompactionPlanner.Plan plan(int workers) {
    var inputs =
        new CompactionPlanner.Inputs(
            context.policy(),
            context.runId(),
            context.beganMillis(),
            figures().rewritten(),
            unsupportedFiles(),
            workers);
    WorkLimits limits = context.limits();
    return context.readingCurrent(
        () ->
            CompactionPlanner.plan(
                context.table(),
                committer.branch().view(metadata()),
                inputs,
                limits.tasks(),
                limits.listener()));
  }

  StoredPlan store(CompactionPlanner.Plan plan) {
    return store.save(plan, context.runId(), context.limits().tasks());
  }

  /** Writes the group's outputs and result, without a commit. Empty if the plan was replaced. */
  public Optional<FileGroupResult> rewrite(FileGroupId groupId) {
    WorkLimits limits = context.limits();
    return rewrite(
        groupId,
        RewriteResources.share(context.table().storage(), limits.tasks(), limits.listener(), 1));
  }

  /** Thread-safe. */
  Optional<FileGroupResult> rewrite(FileGroupId groupId, RewriteResources resources) {
    Optional<FileGroupResult> result =
        store.group(groupId).map(group -> rewrite(groupId, group, resources));
    result.ifPresent(done -> store.save(groupId, done));
    return result;
  }

  private FileGroupResult rewrite(FileGroupId id, FileGroup group, RewriteResources resources) {
    if (group.kind() != FileGroup.Kind.DATA || group.startingSnapshot().formatVersion() == 1) {
      return rewrite(group, resources);
    }
    try (var origins = OriginsFile.create()) {
      return rewrite(group, resources.withOrigins(origins)).withOrigins(store.save(id, origins));
    }
  }

  private FileGroupResult rewrite(FileGroup group, RewriteResources resources) {
    try {
      return new FileGroupRewriter(metadata(), resources, context.runId(), context.clock())
          .rewrite(group);
    } catch (DeiceException e) {
      if (!e.isBadFile() || isRetained(group)) {
        throw e;
      }
      return new FileGroupResult(group, null, context.clock().millis());
    }
  }

  /** Marks the group's files as unsupported, so that the run's later plans skip them. */
  public void skipGroup(FileGroupId groupId, String reason) {
    Optional<FileGroup> group = store.group(groupId);
    if (group.isPresent()) {
      store.save(groupId, FileGroupRewriter.leave(group.get(), reason, context.clock().millis()));
    }
  }

  /**
   * Commits the stored results. A result counts as a conflict if it is missing or too old, its
   * outputs are gone, or a writer removed its inputs. Its files are left for the next plan.
   */
  public void commit(List<FileGroupId> groupIds) {
    Map<FileGroupId, FileGroupResult> found = new ConcurrentHashMap<>();
    var tasks = context.limits().tasks();
    tasks.forEach(groupIds, id -> store.result(id).ifPresent(result -> found.put(id, result)));
    groupIds.stream()
        .filter(groupId -> !found.containsKey(groupId))
        .forEach(groupId -> add(CompactionResult.CONFLICT));
    List<FileGroupResult> results =
        groupIds.stream()
            .distinct()
            .flatMap(groupId -> Stream.ofNullable(found.get(groupId)))
            .toList();
    store.addUnsupported(context.runId(), results);
    context.limits().listener().update("committing", 0, 0);
    new GroupCommitter(committer, store.state().storage(), context.clock())
        .commit(results.stream().filter(result -> !result.converts()).toList(), this::add);
    tasks.forEach(results, store::release);
    // Conversions come last, because they leave out the files that the plan rewrites.
    List<FileGroupResult> conversions = results.stream().filter(FileGroupResult::converts).toList();
    if (!conversions.isEmpty()) {
      new ConversionCommit(conversions, committer, context.clock()).commit(this::add);
    }
  }

  /** Returns the reason, by location, for each file that this run could not rewrite. */
  public Map<String, String> unsupportedFiles() {
    return store.unsupportedFiles(context.runId());
  }

  public CompactionResult figures() {
    return saved.figures(CompactionResult.NONE);
  }

  public PlanStore store() {
    return store;
  }

  private void add(CompactionResult more) {
    saved.save(figures().plus(more));
  }

  private synchronized TableMetadata metadata() {
    TableVersion version = context.table().version();
    if (parsed == null || !version.file().equals(parsed.metadataFileLocation())) {
      parsed = context.metadata();
    }
    return parsed;
  }

  /** If a group's snapshot has expired, its missing files do not mean that the table is damaged. */
  private synchronized boolean isRetained(FileGroup group) {
    return context.table().refresh().snapshots().containsKey(group.startingSnapshot().snapshotId());
  }
}
