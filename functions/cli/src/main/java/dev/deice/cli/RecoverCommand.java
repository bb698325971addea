package dev.deice.cli;

import dev.deice.core.recovery.recover.RecoverOptions;
import dev.deice.core.run.RecoveryRunner;
import dev.deice.core.run.report.TableReport;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "recover",
    description = "Find a table's damage, and show the gentlest cures. With --apply, make them.",
    footer = {"  deice recover shop.orders", "  deice recover shop.orders --deep --apply"})
final class RecoverCommand extends SingleTableCommand {
  @Option(names = "--apply", order = 1, description = "Make the cures.")
  boolean apply;

  @Option(
      names = "--deep",
      order = 2,
      description = "Also read every row of each branch, and correct wrong bounds.")
  boolean deep;

  @Option(
      names = "--accept-loss",
      order = 3,
      description =
          "Allow cures that change what readers see. Runs then delete nothing for as long as --retain.")
  boolean acceptLoss;

  @Option(
      names = "--adopt",
      order = 4,
      description = "Confirm that this catalog owns a table that a Hadoop catalog wrote.")
  boolean adopt;

  @Override
  boolean applies() {
    return apply;
  }

  @Override
  TableReport handle(RecoveryRunner runner) {
    return runner.recover(new RecoverOptions(deep, acceptLoss, adopt));
  }
}
