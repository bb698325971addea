package dev.deice.cli;

import dev.deice.core.recovery.undo.Undo;
import dev.deice.core.run.RecoveryRunner;
import dev.deice.core.run.report.TableReport;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "undo",
    description = "Show what a run removed from a versioned bucket. With --apply, bring it back.",
    footer = {
      "  deice undo shop.orders --run last",
      "  deice undo shop.orders --run last --state-dir s3://STACK_BUCKET --apply"
    })
final class UndoCommand extends SingleTableCommand {
  @Option(
      names = "--run",
      paramLabel = "ID|last",
      required = true,
      order = 1,
      description =
          "A run's id, the folder of its audit trail, or last: the last run that removed anything.")
  String run = "";

  @Option(
      names = "--protect",
      paramLabel = "DURATION",
      order = 2,
      description =
          "For how long runs then expire and delete nothing. Default: "
              + Undo.DEFAULT_PROTECTION
              + ".")
  String protect = Undo.DEFAULT_PROTECTION;

  @Option(
      names = "--apply",
      order = 3,
      description = "Restore the objects, and commit the snapshots, refs and statistics.")
  boolean apply;

  @Override
  boolean applies() {
    return apply;
  }

  @Override
  TableReport handle(RecoveryRunner runner) {
    return runner.undo(run, protect);
  }
}
