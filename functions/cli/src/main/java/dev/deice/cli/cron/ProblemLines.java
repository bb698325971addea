package dev.deice.cli.cron;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.mapping;

import dev.deice.cli.terminal.Printable;
import dev.deice.core.problem.Finding;
import dev.deice.core.problem.Problem;
import dev.deice.core.run.report.TableReport;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** What went wrong, a line at a time, for a log or for cron's mail. */
public final class ProblemLines {
  private ProblemLines() {}

  public static String of(Problem problem) {
    return Printable.of("deice: " + problem.code() + ": " + problem.message());
  }

  /** A line for each cause, with the tables that failed of it. */
  public static List<String> failures(List<TableReport> reports) {
    Map<String, String> tablesByCause =
        reports.stream()
            .filter(CommandResult::failed)
            .collect(
                groupingBy(
                    ProblemLines::cause,
                    LinkedHashMap::new,
                    mapping(TableReport::table, joining(", "))));
    return tablesByCause.entrySet().stream()
        .map(each -> Printable.of("deice: " + each.getValue() + ": " + each.getKey()))
        .toList();
  }

  private static String cause(TableReport report) {
    Problem error = report.error();
    return error == null ? report.status().name() : error.code() + ": " + error.message();
  }

  /** A line for each finding that is at least this severe, and is not its table's error again. */
  public static List<String> findings(List<TableReport> reports, Finding.Severity least) {
    return reports.stream()
        .flatMap(
            report ->
                report.standingFindings().stream()
                    .filter(finding -> finding.severity().compareTo(least) >= 0)
                    .filter(
                        finding -> !cause(report).equals(finding.code() + ": " + finding.message()))
                    .map(finding -> line(report, finding)))
        .toList();
  }

  private static String line(TableReport report, Finding finding) {
    return Printable.of(
        "deice: %s: %s %s: %s"
            .formatted(
                report.table(),
                finding.severity().name().toLowerCase(Locale.ROOT),
                finding.code(),
                finding.message()));
  }
}
