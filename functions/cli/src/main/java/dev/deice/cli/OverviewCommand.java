package dev.deice.cli;

import picocli.CommandLine.Option;

/** The base of the commands that print one row for each of several tables. */
abstract class OverviewCommand extends TableCommand {
  @Option(
      names = "--details",
      order = 90,
      description = "With several tables, print each one's whole report in place of its row.")
  boolean details;

  @Override
  final ResultPrinter.Form textForm() {
    return details ? ResultPrinter.Form.DETAILS : ResultPrinter.Form.OVERVIEW;
  }
}
