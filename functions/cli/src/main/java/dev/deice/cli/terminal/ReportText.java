package dev.deice.cli.terminal;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.deice.core.problem.Finding;
import dev.deice.core.problem.Problem;
import dev.deice.core.run.preflight.PreflightCheck;
import dev.deice.core.run.report.Freshness;
import dev.deice.core.run.report.RunStatus;
import dev.deice.core.run.report.TableReport;
import dev.deice.core.runtime.RequestCounts;
import dev.deice.core.runtime.text.Json;
import dev.deice.core.runtime.text.Units;
import dev.deice.core.table.figures.ProbeDepth;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** Formats a table's report for the terminal. */
public final class ReportText {
  private ReportText() {}

  /** {@code success} is a last sentence for a table that is ok, or empty. */
  public static String of(TableReport report, String success) {
    TableReport.Run run = report.run();
    var block = new TextBlock(report.table() + ": " + heading(report));
    if (report.checks() != null) {
      checks(block, report.checks());
    } else if (report.erasure() != null) {
      ErasureText.write(block, report.erasure());
    } else if (report.history() != null) {
      HistoryText.write(block, report.history());
    } else if (report.recovery() != null) {
      RecoverText.write(block, report.recovery());
    } else if (report.rollback() != null) {
      RollbackText.write(block, report.rollback());
    } else if (report.undo() != null) {
      UndoText.write(block, report.undo());
    } else if (report.before() != null) {
      MeasurementText.write(block, report.before(), report.after(), report.steps());
    }
    if (report.health() != null) {
      HealthText.write(block, report.health());
    }
    if (run != null) {
      RunText.write(block, run, report);
    }
    if (report.freshness() != null) {
      FreshnessText.write(block, report.freshness(), Instant.now());
    }
    if (run != null && !run.dryRun()) {
      FreedText.of(List.of(report)).ifPresent(block::paragraph);
    } else if (report.undoWindow() != null) {
      UndoText.write(block, report.undoWindow());
    }
    RequestCounts requests = report.requests();
    if (run != null && requests != null && requests.count() > 0) {
      block.paragraph(
          String.format(
              Locale.ROOT,
              "%s to S3, about $%.4f.",
              Units.count(requests.count(), "request"),
              requests.dollars()));
    }
    Problem error = report.error();
    findings(block, report);
    if (error != null && report.checks() == null && !isAmongFindings(error, report)) {
      block.paragraph(AdviceText.error(error));
    }
    if (report.status() == RunStatus.OK && !success.isEmpty()) {
      block.paragraph(success);
    }
    return block.toString();
  }

  /** One line: the table's error, or else the codes of its warnings and worse. */
  public static String line(TableReport report) {
    Problem error = report.error();
    String alarms =
        report.findings().stream()
            .filter(finding -> finding.severity() != Finding.Severity.INFO)
            .map(finding -> word(finding.severity()) + " " + finding.code())
            .collect(joining(", "));
    String state = alarms.isEmpty() ? "no warnings" : alarms;
    return new TextBlock(
            report.table()
                + ": "
                + (error == null ? state : "error " + error.code() + ": " + error.message()))
        .toString();
  }

  static String word(Enum<?> value) {
    return value.name().toLowerCase(Locale.ROOT).replace('_', ' ');
  }

  private static String heading(TableReport report) {
    Condition condition = Condition.of(report);
    // History does not look for damage, so it must not call the table ok.
    if (condition == Condition.OK && report.history() != null) {
      return "history";
    }
    if (report.repeatsEarlier()) {
      return word(condition) + " (skipped: no commit, and nothing is due)";
    }
    if (isMetadataOnly(report)) {
      return word(condition) + " (not listed: damage would not show)";
    }
    return word(condition) + (isPlan(report) ? " (a plan: nothing was changed)" : "");
  }

  static boolean isPlan(TableReport report) {
    return report.run() != null && report.run().dryRun();
  }

  /** A scheduled probe that took its figures about files from an earlier listing. */
  static boolean reusesListing(TableReport report) {
    Freshness age = report.freshness();
    return report.health() != null
        && age != null
        && (age.skipped() || !age.listedAt().equals(age.readAt()));
  }

  static boolean isMetadataOnly(TableReport report) {
    return report.health() != null && report.health().depth() == ProbeDepth.METADATA;
  }

  private static void findings(TextBlock block, TableReport report) {
    List<Finding> standing = report.standingFindings();
    report.findings().stream()
        .filter(found -> standing.stream().noneMatch(left -> left.code() == found.code()))
        .forEach(found -> block.paragraph(found.code() + " is repaired."));
    standing.forEach(finding -> block.paragraph(AdviceText.finding(finding)));
  }

  static boolean isAmongFindings(Problem error, TableReport report) {
    return report.findings().stream().map(Finding::message).anyMatch(error.message()::equals);
  }

  private static void checks(TextBlock block, List<PreflightCheck> checks) {
    List<String> lines = new ArrayList<>();
    for (PreflightCheck check : checks) {
      Problem error = check.error();
      lines.add((error == null ? "ok      " : "FAILED  ") + check.name());
      if (error != null) {
        lines.add("        " + error.code() + ": " + error.message());
        lines.add("        " + AdviceText.explain(error.code()));
      }
    }
    block.paragraph(lines);
    missingPolicy(block, checks);
  }

  static void missingPolicy(TextBlock block, List<PreflightCheck> checks) {
    List<PreflightCheck.Statement> missing =
        checks.stream().flatMap(check -> Stream.ofNullable(check.statement())).distinct().toList();
    if (!missing.isEmpty()) {
      ObjectNode policy = Json.MAPPER.createObjectNode().put("Version", "2012-10-17");
      policy.set("Statement", Json.MAPPER.valueToTree(missing));
      block.paragraph("This IAM policy allows what was denied:");
      block.paragraph(policy.toPrettyString().lines().toList());
    }
  }
}
