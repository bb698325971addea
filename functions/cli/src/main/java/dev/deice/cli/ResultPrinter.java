package dev.deice.cli;

import dev.deice.cli.terminal.Printable;
import dev.deice.cli.terminal.ProgressLine;
import dev.deice.cli.terminal.ReportText;
import dev.deice.core.monitor.fleet.FleetReport;
import dev.deice.core.run.report.TableReport;
import java.io.PrintWriter;
import java.time.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;

/** Prints each table's report as it arrives or, with --json, one document at the end. */
final class ResultPrinter {
  private final PrintWriter out;
  private final String command;
  private final boolean json;
  private final BiFunction<TableReport, Boolean, String> text;
  private final ProgressLine progress;
  private final List<TableReport> reports = new ArrayList<>();
  private boolean finished;

  ResultPrinter(
      PrintWriter out,
      String command,
      boolean json,
      BiFunction<TableReport, Boolean, String> text,
      ProgressLine progress) {
    this.out = out;
    this.command = command;
    this.json = json;
    this.text = text;
    this.progress = progress;
  }

  synchronized void add(TableReport report) {
    if (!json) {
      progress.above(
          () -> {
            out.print(text.apply(report, reports.isEmpty()));
            out.flush();
          });
    }
    reports.add(report);
  }

  /** Prints the summary or JSON document, on the first call only. */
  synchronized List<TableReport> finish() {
    progress.end();
    if (!finished && json) {
      out.println(Printable.json(FleetReport.of(command, reports, Clock.systemUTC())));
    } else if (!finished && reports.size() > 1) {
      out.println("\n" + ReportText.summary(reports));
    }
    finished = true;
    return List.copyOf(reports);
  }
}
