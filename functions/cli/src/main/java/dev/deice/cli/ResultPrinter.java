package dev.deice.cli;

import dev.deice.cli.terminal.OverviewText;
import dev.deice.cli.terminal.Printable;
import dev.deice.cli.terminal.ProgressLine;
import dev.deice.core.monitor.fleet.FleetReport;
import dev.deice.core.run.report.TableReport;
import java.io.PrintWriter;
import java.time.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;

/** Prints a command's reports on stdout. */
final class ResultPrinter {
  enum Form {
    /** One document at the end. */
    JSON,
    /** Each table's report as it arrives. */
    DETAILS,
    /** A row for each table at the end, when the worst is known. One table gets its details. */
    OVERVIEW
  }

  private final PrintWriter out;
  private final String command;
  private final Form form;
  private final BiFunction<TableReport, Boolean, String> text;
  private final ProgressLine progress;
  private final List<TableReport> reports = new ArrayList<>();
  private boolean finished;

  ResultPrinter(
      PrintWriter out,
      String command,
      Form form,
      BiFunction<TableReport, Boolean, String> text,
      ProgressLine progress) {
    this.out = out;
    this.command = command;
    this.form = form;
    this.text = text;
    this.progress = progress;
  }

  synchronized void add(TableReport report) {
    if (form == Form.DETAILS) {
      progress.above(() -> print(text.apply(report, reports.isEmpty())));
    }
    reports.add(report);
  }

  /** Prints what needs every table's report, on the first call only. */
  synchronized List<TableReport> finish() {
    progress.end();
    if (!finished) {
      print(ending());
    }
    finished = true;
    return List.copyOf(reports);
  }

  private String ending() {
    return switch (form) {
      case JSON -> Printable.json(FleetReport.of(command, reports, Clock.systemUTC())) + "\n";
      case DETAILS -> reports.size() > 1 ? "\n" + OverviewText.counts(reports) + "\n" : "";
      case OVERVIEW ->
          reports.size() == 1 ? text.apply(reports.get(0), true) : OverviewText.of(reports);
    };
  }

  private void print(String lines) {
    out.print(lines);
    out.flush();
  }
}
