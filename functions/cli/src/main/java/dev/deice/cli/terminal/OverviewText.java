package dev.deice.cli.terminal;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;

import dev.deice.core.monitor.fleet.FleetSummary;
import dev.deice.core.problem.Finding;
import dev.deice.core.problem.Problem;
import dev.deice.core.run.report.TableReport;
import dev.deice.core.runtime.text.Units;
import dev.deice.core.table.figures.StoragePrices;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Formats several tables: a row for each, worst first, and then the causes and the totals, which
 * stay on the screen however many rows there are.
 */
public final class OverviewText {
  private static final int MOST_CODES = 2;
  private static final int MOST_CAUSES = 5;

  private OverviewText() {}

  public static String of(List<TableReport> reports) {
    List<TableReport> tables =
        reports.stream()
            .sorted(
                Comparator.comparing(Condition::of)
                    .thenComparing(OverviewColumn.LARGEST_FIRST)
                    .thenComparing(TableReport::table))
            .toList();
    var block = new TextBlock();
    rows(block, tables);
    causes(block, tables);
    ReportText.missingPolicy(
        block,
        tables.stream()
            .flatMap(table -> Stream.ofNullable(table.checks()).flatMap(List::stream))
            .toList());
    block.paragraph(notes(tables));
    block.paragraph(counts(tables));
    return block.toString();
  }

  /** As in {@code 40 tables: 1 damaged, 3 warning, 36 ok}. */
  public static String counts(List<TableReport> tables) {
    long idle = tables.stream().filter(TableReport::repeatsEarlier).count();
    String skipped = idle == 0 ? "" : "; " + Units.count(idle) + " idle and not opened";
    return tables.stream()
        .collect(groupingBy(Condition::of, TreeMap::new, counting()))
        .entrySet()
        .stream()
        .map(each -> Units.count(each.getValue()) + " " + ReportText.word(each.getKey()))
        .collect(joining(", ", Units.count(tables.size(), "table") + ": ", skipped));
  }

  private static void rows(TextBlock block, List<TableReport> tables) {
    List<OverviewColumn> columns = OverviewColumn.of(tables);
    List<List<String>> rows = new ArrayList<>();
    rows.add(row("Table", "Health", columns.stream().map(OverviewColumn::title), "Findings"));
    for (TableReport table : tables) {
      rows.add(
          row(
              table.table(),
              ReportText.word(Condition.of(table)),
              columns.stream().map(column -> column.cell(List.of(table))),
              findings(table)));
    }
    if (!columns.isEmpty()) {
      rows.add(row("Total", "", columns.stream().map(column -> column.cell(tables)), ""));
    }
    block.table("<<" + ">".repeat(columns.size()) + "<", rows);
  }

  private static List<String> row(String name, String health, Stream<String> figures, String last) {
    return Stream.of(Stream.of(name, health), figures, Stream.of(last))
        .flatMap(cells -> cells)
        .toList();
  }

  private static String findings(TableReport table) {
    List<String> codes = table.alarms();
    int more = codes.size() - MOST_CODES;
    String shown = codes.stream().limit(MOST_CODES).collect(joining(", "));
    return (shown + (more > 0 ? " +" + more : "") + (table.repeatsEarlier() ? " (idle)" : ""))
        .strip();
  }

  /** Tables with the same cause, such as a catalog that is down, share a paragraph. */
  private static void causes(TextBlock block, List<TableReport> tables) {
    Map<List<String>, List<String>> names = new LinkedHashMap<>();
    for (TableReport table : tables) {
      cause(table)
          .ifPresent(
              lines -> names.computeIfAbsent(lines, any -> new ArrayList<>()).add(table.table()));
    }
    for (var cause : names.entrySet().stream().limit(MOST_CAUSES).toList()) {
      List<String> affected = cause.getValue();
      String others =
          affected.size() == 1 ? "" : " and " + Units.count(affected.size() - 1) + " more";
      block.paragraph(
          Stream.concat(
                  Stream.of(affected.get(0) + others),
                  cause.getKey().stream().map(line -> "  " + line))
              .toList());
    }
    long unexplained = names.values().stream().skip(MOST_CAUSES).mapToLong(List::size).sum();
    if (unexplained > 0) {
      block.paragraph("The cause is not shown for " + Units.count(unexplained, "more table") + ".");
    }
  }

  /** The table's error, or else its first critical finding. */
  private static Optional<List<String>> cause(TableReport table) {
    Problem error = table.error();
    if (error != null && !ReportText.isAmongFindings(error, table)) {
      return Optional.of(AdviceText.error(error));
    }
    return table.standingFindings().stream()
        .filter(
            finding ->
                error == null
                    ? finding.severity() == Finding.Severity.CRITICAL
                    : finding.message().equals(error.message()))
        .min(Comparator.comparing(finding -> finding.code() != Finding.Code.TABLE_DAMAGED))
        .map(AdviceText::finding);
  }

  private static List<String> notes(List<TableReport> tables) {
    List<String> notes = new ArrayList<>();
    if (tables.stream().anyMatch(ReportText::isPlan)) {
      notes.add("This is a plan: nothing was changed.");
    }
    long listed = tables.stream().filter(table -> table.storedBytes().isPresent()).count();
    if (listed > 0 && listed < tables.size()) {
      notes.add(
          "The total stored leaves out %s that deice did not list."
              .formatted(Units.count(tables.size() - listed, "table")));
    }
    if (tables.stream().anyMatch(ReportText::isMetadataOnly)) {
      notes.add(
          "No files were listed, so size, waste and cost are unknown, and damage would not show.");
    }
    long reused = tables.stream().filter(ReportText::reusesListing).count();
    if (reused > 0) {
      notes.add(
          "--scheduled reused an earlier listing for %s, so a file lost since then would not show."
              .formatted(Units.count(reused, "table")));
    }
    FleetSummary.total(tables, TableReport::wasteBytes)
        .ifPresent(bytes -> notes.add(waste(tables, bytes)));
    FreedText.of(tables).ifPresent(notes::add);
    if (tables.stream().anyMatch(table -> !table.alarms().isEmpty())) {
      notes.add(
          "For whole reports, name one table or add --details. 'deice explain CODE' explains a code.");
    }
    return notes;
  }

  private static String waste(List<TableReport> tables, long bytes) {
    boolean planned =
        tables.stream()
            .anyMatch(table -> table.health() != null && table.health().reclaimable() != null);
    return (planned
            ? "Waste is what a run would delete: %s."
            : "Waste is old metadata files: %s. --reclaimable counts all that a run would delete.")
        .formatted(StoragePrices.withCost(bytes));
  }
}
