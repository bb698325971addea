package dev.deice.cli;

import static java.util.stream.Collectors.joining;

import dev.deice.core.catalog.TableName;
import dev.deice.core.monitor.health.RepairSteps;
import dev.deice.core.policy.Engine;
import dev.deice.core.policy.Policy;
import dev.deice.core.policy.PolicyKey;
import dev.deice.core.policy.PolicySource;
import dev.deice.core.policy.Step;
import dev.deice.core.problem.Finding;
import dev.deice.core.problem.Problem;
import dev.deice.core.run.report.TableReport;
import dev.deice.core.table.figures.TableHealth;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/**
 * Chooses the command for each finding and error of one report. A command that changes the table
 * deletes nothing that a run under the user's policy would keep, and overrides no guard.
 */
record Cures(CommandWriter writer, TableName table, Policy policy, TableReport report) {
  /** A run would be refused, or would make the damage permanent. */
  private static final Set<Finding.Code> OBSTACLES =
      Set.of(Finding.Code.PLAN_REFUSED, Finding.Code.TABLE_DAMAGED, Finding.Code.DUPLICATE_FILES);

  /** Athena does both steps or neither. */
  private static final List<Step> VACUUM = List.of(Step.EXPIRE, Step.SWEEP);

  TableReport added() {
    Problem error = report.error();
    TableReport cured =
        report.withFindings(
            report.findings().stream()
                .map(finding -> finding.withCommand(cure(finding).orElse(null)))
                .toList());
    return error == null
        ? cured
        : cured.withError(new Problem(error.code(), error.message(), inquiry(error).orElse(null)));
  }

  private Optional<String> inquiry(Problem error) {
    String running = writer.runningCommand();
    return switch (error.code()) {
      // recover may expire the snapshot that a rollback was meant for.
      case TABLE_DAMAGED -> running.equals("rollback") ? Optional.empty() : other("recover");
      case FILE_CORRUPT -> other("recover", "--deep");
      case FILE_NOT_FOUND -> other("verify");
      case PERMISSION_DENIED -> other("doctor");
      case TOO_MANY_ORPHANS -> writer.write("plan", table, List.of("--accept-orphans", "--audit"));
      case INVALID_INPUT ->
          running.equals("rollback") || running.equals("undo")
              ? other("history")
              : Optional.empty();
      default -> Optional.empty();
    };
  }

  private Optional<String> other(String command, String... options) {
    return command.equals(writer.runningCommand())
        ? Optional.empty()
        : writer.write(command, table, List.of(options));
  }

  private Optional<String> cure(Finding finding) {
    if (RepairSteps.needsRecover(finding)) {
      return other("recover");
    }
    TableReport.Run run = report.run();
    // A run's findings describe the table as it was before.
    if (report.error() != null
        || (run != null && !run.dryRun())
        || report.findings().stream().map(Finding::code).anyMatch(OBSTACLES::contains)) {
      return Optional.empty();
    }
    if (finding.code() == Finding.Code.METADATA_KEPT_BY_ATHENA) {
      return reclaim(VACUUM, "--engine", "native");
    }
    List<Step> steps = RepairSteps.of(finding.code());
    // Nothing is overdue, so a run would leave the metadata as it is.
    boolean normal =
        finding.code() == Finding.Code.METADATA_BLOAT
            && finding.severity() == Finding.Severity.INFO;
    if (steps.isEmpty() || normal) {
      return Optional.empty();
    }
    if (!steps.get(0).reclaims()) {
      return rewrite(finding, steps.get(0));
    }
    return reclaim(policy.engine() == Engine.ATHENA ? VACUUM : steps);
  }

  private Optional<String> reclaim(List<Step> cure, String... options) {
    if (report.findings().stream().anyMatch(each -> each.code() == Finding.Code.TABLE_PROTECTED)) {
      return Optional.empty();
    }
    Set<Step> steps = new TreeSet<>(cure);
    // Otherwise snapshots would expire that the policy is about to tag.
    if (steps.contains(Step.EXPIRE) && policy.includes(Step.TAG)) {
      steps.add(Step.TAG);
    }
    List<String> words = new ArrayList<>(List.of("--steps"));
    words.add(steps.stream().map(Step::word).collect(joining(",")));
    words.addAll(List.of(options));
    return writer.write(policy.steps().containsAll(steps) ? "run" : "plan", table, words);
  }

  /** A rewrite deletes no file, so the policy's steps need not have it. */
  private Optional<String> rewrite(Finding finding, Step step) {
    // A probe measures main.
    if (!policy.get(PolicyKey.BRANCH).value().equals("main")) {
      return Optional.empty();
    }
    List<String> words = new ArrayList<>(List.of("--steps", step.word()));
    if (step == Step.COMPACT && policy.engine() == Engine.NATIVE) {
      if (RepairSteps.needsEveryDeleteApplied(finding)
          && isUnset(PolicyKey.DELETE_FILE_THRESHOLD)) {
        words.addAll(List.of(PolicyOptions.flag(PolicyKey.DELETE_FILE_THRESHOLD), "1"));
      }
      if (isOfRecentFiles(finding) && isUnset(PolicyKey.QUIET_PERIOD)) {
        words.addAll(List.of(PolicyOptions.flag(PolicyKey.QUIET_PERIOD), "0s"));
      }
    }
    return writer.write("run", table, words);
  }

  /** Only older files make a warning, except that delete files do so at once. */
  private boolean isOfRecentFiles(Finding finding) {
    TableHealth health = report.health();
    Long idle = health == null ? null : health.snapshots().secondsSinceCommit();
    return (finding.severity() == Finding.Severity.INFO
            || finding.code() == Finding.Code.MANY_DELETE_FILES)
        && idle != null
        && idle < policy.duration(PolicyKey.QUIET_PERIOD).toSeconds();
  }

  private boolean isUnset(PolicyKey key) {
    return policy.get(key).source() == PolicySource.DEFAULT;
  }
}
