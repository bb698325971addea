package dev.deice.cli.terminal;

import dev.deice.core.engine.QueryRecord;
import dev.deice.core.engine.athena.PropertyChange;
import dev.deice.core.policy.Policy;
import dev.deice.core.policy.PolicyKey;
import dev.deice.core.policy.PolicySource;
import dev.deice.core.run.report.StepReport;
import dev.deice.core.run.report.TableReport;
import dev.deice.core.runtime.text.Units;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;

/** Formats what a run did, or what a plan would do. */
final class RunText {
  private RunText() {}

  static void write(TextBlock block, TableReport.Run run, TableReport report) {
    List<StepReport> all = report.steps();
    if (run.dryRun() && !all.isEmpty()) {
      table(block, "<<<", "Policy|Value|From", policy(new Policy(run.policy())));
    }
    all.forEach(step -> RewriteText.write(block, step, report));
    List<StepReport> steps = all.stream().filter(step -> step.step().reclaims()).toList();
    if (run.dryRun()) {
      table(
          block,
          "<<>>>",
          "Step|Engine|Snapshots to expire|Files to delete|Size",
          steps.stream().map(RunText::planned));
    } else {
      table(
          block,
          "<<>>>>>",
          "Step|Engine|Rounds|Snapshots expired|Files deleted|Size|Time",
          steps.stream().map(RunText::done));
    }
    long refused = steps.stream().mapToLong(StepReport::failedFiles).sum();
    if (refused > 0) {
      block.paragraph(Units.count(refused, "file") + " could not be deleted.");
    }
    table(
        block,
        "<>><",
        "Table property|Old|New|State",
        run.propertyChanges().stream().map(RunText::change));
    table(block, "<<<>", "Query|Statement|State|Time", run.queries().stream().map(RunText::query));
    if (run.auditTrail() != null) {
      block.paragraph("Each file is listed in " + run.auditTrail());
    }
  }

  static void table(TextBlock block, String alignment, String titles, Stream<List<String>> rows) {
    List<List<String>> all =
        Stream.concat(Stream.of(List.of(titles.split("\\|", -1))), rows).toList();
    if (all.size() > 1) {
      block.table(alignment, all);
    }
  }

  private static Stream<List<String>> policy(Policy policy) {
    return Arrays.stream(PolicyKey.values())
        .filter(key -> key.topic().steps().stream().anyMatch(policy::includes))
        .map(
            key ->
                List.of(
                    key.key(),
                    StringUtils.abbreviate(policy.get(key).value(), 80),
                    source(policy.get(key).source())));
  }

  private static String source(PolicySource source) {
    return switch (source) {
      case OVERRIDE -> "flag";
      case POLICY -> "policy file";
      case TABLE -> "table property";
      case DEFAULT -> "default";
    };
  }

  private static List<String> planned(StepReport step) {
    return List.of(
        ReportText.word(step.step()),
        ReportText.word(step.engine()),
        Units.count(step.plannedSnapshots()),
        Units.count(step.plannedFiles()),
        Units.bytes(step.plannedBytes()));
  }

  private static List<String> done(StepReport step) {
    return List.of(
        ReportText.word(step.step()),
        ReportText.word(step.engine()),
        Units.count(step.rounds()),
        Units.count(step.expiredSnapshots()),
        Units.count(step.deletedFiles()),
        Units.bytes(step.deletedBytes()),
        time(step.millis()));
  }

  private static List<String> change(PropertyChange change) {
    return List.of(
        change.property(),
        change.oldValue() == null ? "unset" : change.oldValue().toString(),
        Long.toString(change.newValue()),
        ReportText.word(change.state()) + (change.oneOff() ? " (for this run only)" : ""));
  }

  private static List<String> query(QueryRecord query) {
    return List.of(
        query.id(), query.statement(), ReportText.word(query.state()), time(query.millis()));
  }

  static String time(long millis) {
    Duration time = Duration.ofMillis(millis);
    if (time.toMinutes() == 0) {
      return String.format(Locale.ROOT, "%.1f s", millis / 1000.0);
    }
    return time.toHours() == 0
        ? time.toMinutes() + " min " + time.toSecondsPart() + " s"
        : time.toHours() + " h " + time.toMinutesPart() + " min";
  }
}
