package dev.deice.core.recovery.recover;

import dev.deice.core.catalog.TableSelection;
import dev.deice.core.policy.PolicyKey;
import dev.deice.core.problem.DeiceException;
import dev.deice.core.problem.ErrorCode;
import dev.deice.core.problem.Finding;
import dev.deice.core.problem.Problem;
import dev.deice.core.recovery.RecoveryContext;
import dev.deice.core.recovery.RecoveryResult;
import dev.deice.core.storage.OldVersion;
import dev.deice.core.storage.Storage;
import dev.deice.core.table.Erasures;
import dev.deice.core.table.OpenTable;
import dev.deice.core.table.TableChanges;
import dev.deice.core.table.TableVersion;
import dev.deice.core.table.cleanup.FileInspection;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * Runs {@code deice recover}. It plans on an {@link Overlay}, so nothing changes until every cure
 * is known. It then restores objects, stores rebuilt lists and makes one commit. Each of those is
 * safe alone, so after a crash it only has less to do.
 */
public final class Recover {
  private static final int MOST_SURVEYS = 3;

  private final RecoveryContext context;
  private final RecoverOptions options;
  private final long nowMillis;
  private final Set<String> rechecked = new HashSet<>();

  /** The audit trail's line for a cure. It is written before the change. */
  private record AuditLine(String location, long bytes, String reason, Cure cure) {}

  /** A table that opens, and the cures that this took. */
  private record Opened(OpenTable table, Erasures erasures, Restores restores, List<Cure> cures) {}

  public Recover(RecoveryContext context, RecoverOptions options) {
    this.context = context;
    this.options = options;
    this.nowMillis = context.clock().millis();
  }

  public RecoveryResult<RecoverReport> run() {
    for (int surveys = 1; ; surveys++) {
      Opened opened = open();
      OpenTable table = opened.table();
      table.setBeingAdopted(options.adopt());
      context.checkMayCommit(table);
      Evidence evidence =
          Evidence.of(table, context.limits(), opened.restores(), opened.erasures());
      Supplier<Plan> planner =
          () -> new Planner(context, evidence, options.deep(), opened.cures()).plan();
      Plan plan = planner.get();
      // Another engine's expiry deletes files on purpose.
      if (!plan.cures().isEmpty()
          && !table.refresh().snapshots().keySet().containsAll(plan.base().snapshots().keySet())) {
        if (surveys < MOST_SURVEYS) {
          continue;
        }
        throw new DeiceException(
            ErrorCode.COMMIT_CONFLICT,
            "Snapshots of %s kept expiring while it was read, so nothing was changed. Pause whatever expires them, and recover again."
                .formatted(table.name()));
      }
      if (!context.apply() || plan.cures().isEmpty() || refusal(plan).isPresent()) {
        return report(evidence, plan, false);
      }
      Plan last = apply(evidence, plan, planner);
      return report(evidence, last, refusal(last).isEmpty());
    }
  }

  private Opened open() {
    var overlay = new Overlay(context.storage());
    Supplier<OpenTable> open = () -> OpenTable.open(context.catalog(), overlay, context.name());
    String pointer = TableSelection.pointer(context.catalog(), context.name());
    String damage;
    try {
      return opened(open.get(), overlay, List.of());
    } catch (DeiceException e) {
      if (e.code() != ErrorCode.TABLE_DAMAGED || !(e.getCause() instanceof DeiceException cause)) {
        throw e;
      }
      damage = String.valueOf(cause.getMessage());
    }
    var lost = new LostMetadata(context, overlay, pointer, damage);
    Optional<OldVersion> version = lost.version();
    if (version.isPresent()) {
      overlay.serve(version.get());
      Opened opened = opened(open.get(), overlay, List.of());
      opened.restores().add(version.get(), damage);
      return opened;
    }
    TableVersion ancestor = lost.ancestor();
    overlay.serve(pointer, context.storage().read(ancestor.file(), Storage.WHOLE));
    var reset = new MetadataReset(open.get(), context.limits(), ancestor);
    overlay.serve(pointer, reset.build(damage, untilMillis(ancestor)));
    Opened opened = opened(open.get(), overlay, reset.cures());
    // An erasure's first commit records it, so only several lost commits can hide one.
    String why = "The lost commits may have recorded an erasure.";
    return lost.isParent(ancestor)
        ? opened
        : new Opened(
            opened.table(),
            opened.erasures(),
            new Restores(overlay, old -> Optional.of(why)),
            opened.cures());
  }

  private Opened opened(OpenTable table, Overlay overlay, List<Cure> cures) {
    Erasures erasures = Erasures.of(table, context.state());
    return new Opened(table, erasures, new Restores(overlay, erasures::refusal), cures);
  }

  private Plan apply(Evidence evidence, Plan firstPlan, Supplier<Plan> planner) {
    OpenTable table = evidence.table();
    TableChanges changes = context.changes(table);
    var writer = new PlanWriter(context, evidence);
    Set<Cure> audited = new HashSet<>();
    String first = firstPlan.base().file();
    boolean resets = firstPlan.cures().stream().anyMatch(Recover::isReset);
    return context
        .metadataCommit(table)
        .commit(
            base -> {
              if (resets && !base.file().equals(first)) {
                throw new DeiceException(
                    ErrorCode.TABLE_REPLACED,
                    "Something else moved the catalog's pointer for %s. Recover again."
                        .formatted(table.name()));
              }
              return planner.get();
            },
            (base, plan) -> {
              if (refusal(plan).isPresent()) {
                return Optional.empty();
              }
              checkStillMissing(evidence, plan);
              changes.audit(
                  plan.cures().stream()
                      .filter(cure -> cure.kind() != Cure.Kind.RESTORE && audited.add(cure))
                      .map(
                          cure ->
                              new AuditLine(
                                  base.file() + "#" + cure.kind().key(), 0, "recover", cure))
                      .toList());
              evidence.restores().apply(changes);
              writer.writeLists(plan);
              return writer.needsCommit(plan)
                  ? Optional.of(
                      metadata ->
                          writer.build(metadata, plan, context.clock().millis(), untilMillis(base)))
                  : Optional.empty();
            });
  }

  private static boolean isReset(Cure cure) {
    return cure.kind() == Cure.Kind.RESET_METADATA;
  }

  /** Someone may be putting files back from a backup at this moment. */
  private void checkStillMissing(Evidence evidence, Plan plan) {
    List<String> missing =
        plan.heads().stream()
            .flatMap(head -> head.removed().stream())
            .filter(
                entry ->
                    evidence.files().of(entry.file()).verdict() == DataFileSurvey.Verdict.MISSING)
            .map(entry -> entry.file().location())
            .filter(rechecked::add)
            .toList();
    context
        .limits()
        .tasks()
        .forEach(
            missing,
            file -> {
              if (context.storage().find(file).isPresent()) {
                throw new DeiceException(
                    ErrorCode.UNFINISHED,
                    file
                        + " has come back since it was checked, so nothing was changed. Recover again.");
              }
            });
  }

  private long untilMillis(TableVersion version) {
    return nowMillis + context.policy(version).duration(PolicyKey.RETAIN).toMillis();
  }

  private Optional<Problem> refusal(Plan plan) {
    if (!plan.blockers().isEmpty()) {
      return Optional.of(
          new Problem(
              ErrorCode.TABLE_DAMAGED,
              "Nothing was changed, because a cure could lose what you can still save. "
                  + plan.blockers().get(0).message()));
    }
    if (plan.hasLoss() && !options.acceptLoss()) {
      return Optional.of(
          new Problem(
              ErrorCode.LOSS_NOT_ACCEPTED,
              "Mending %s changes what readers see, so nothing was changed. If a backup has the lost files, put them back first. Otherwise repeat this command with --apply --accept-loss."
                  .formatted(context.name())));
    }
    return Optional.empty();
  }

  private RecoveryResult<RecoverReport> report(Evidence evidence, Plan plan, boolean applied) {
    var report =
        new RecoverReport(
            applied,
            options.deep(),
            evidence.survey().checked(),
            plan.cures(),
            plan.unmended(),
            plan.protects() ? Instant.ofEpochMilli(untilMillis(plan.base())).toString() : null);
    Optional<Problem> error =
        refusal(plan)
            .or(
                () ->
                    plan.unmended().stream()
                        .findFirst()
                        .map(left -> new Problem(ErrorCode.TABLE_DAMAGED, left.message())))
            .or(() -> applied ? verify() : Optional.empty());
    List<Finding> findings =
        Stream.concat(evidence.notChecked(plan.notChecked()).stream(), plan.detached().stream())
            .toList();
    return new RecoveryResult<>(report, findings, error.orElse(null));
  }

  /** Looks at the real storage, since a lifecycle rule can remove a version as it is restored. */
  private Optional<Problem> verify() {
    try (var inspection =
        new FileInspection(
            OpenTable.open(context.catalog(), context.storage(), context.name()),
            context.limits())) {
      var unused = inspection.verifyAll();
      return Optional.empty();
    } catch (DeiceException e) {
      return Optional.of(
          new Problem(
              e.code(), "The cures were made, but the check afterwards failed. " + e.getMessage()));
    }
  }
}
