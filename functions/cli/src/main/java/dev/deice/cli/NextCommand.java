package dev.deice.cli;

import dev.deice.cli.terminal.AdviceText;
import dev.deice.core.catalog.TableName;
import dev.deice.core.problem.ErrorCode;
import dev.deice.core.problem.Problem;
import dev.deice.core.recovery.history.History;
import dev.deice.core.recovery.recover.RecoverReport;
import dev.deice.core.recovery.rollback.RollbackReport;
import dev.deice.core.recovery.undo.UndoReport;
import dev.deice.core.run.report.TableReport;
import dev.deice.core.steps.erase.ErasureReceipt;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Chooses the command that follows a report. One that changes the table follows its dry run. */
record NextCommand(CommandWriter writer, TableName table) {
  /** The flags that override a guard. */
  static final List<String> OVERRIDES = List.of("--accept-orphans", "--accept-loss", "--adopt");

  private static final String APPLY = "--apply";
  private static final String TO_APPLY = "To do this:";

  Optional<String> after(TableReport report) {
    // The user must type an override for the command that acts on it.
    if (OVERRIDES.stream().anyMatch(flag -> writer.typed(flag).isPresent())) {
      return Optional.empty();
    }
    Problem error = report.error();
    if (report.history() != null) {
      return after(report.history());
    } else if (report.rollback() != null && error == null) {
      return after(report.rollback());
    } else if (report.undo() != null) {
      return after(report.undo());
    } else if (report.recovery() != null && error == null) {
      return after(report.recovery());
    } else if (report.erasure() != null && error != null && error.code() == ErrorCode.ROWS_REMAIN) {
      return after(report.erasure());
    }
    return writer.runningCommand().equals("plan") && error == null
        ? text(TO_APPLY, "run", List.of())
        : Optional.empty();
  }

  /** Goes back to before the last commit that removed most rows, or else by one line. */
  private Optional<String> after(History history) {
    List<History.Committed> onMain =
        history.timeline().stream()
            .flatMap(each -> each instanceof History.Committed it ? Stream.of(it) : Stream.empty())
            .filter(each -> Boolean.TRUE.equals(each.onMain()))
            .toList();
    return onMain.stream()
        .filter(each -> each.removedMostRows() != null)
        .findFirst()
        .or(() -> onMain.stream().findFirst())
        .map(each -> each.commits().parent())
        .filter(
            parent -> onMain.stream().anyMatch(each -> each.commits().snapshot().equals(parent)))
        .flatMap(
            parent ->
                text("To see what going back would abandon:", "rollback", List.of("--to", parent)));
  }

  /** Names the target by its id, since a branch may move on. */
  private Optional<String> after(RollbackReport rollback) {
    RollbackReport.Head from = rollback.from();
    String target = rollback.to().snapshot();
    if (from != null && from.snapshot().equals(target)) {
      return Optional.empty();
    }
    return rollback.applied()
        ? Optional.ofNullable(rollback.tag())
            .flatMap(
                tag -> text("To see what reversing it does:", "rollback", List.of("--to", tag)))
        : text(TO_APPLY, "rollback", List.of("--to", target, APPLY));
  }

  /** Names the run by its id, since another may become the last. */
  private Optional<String> after(UndoReport undo) {
    if (undo.applied() || !undo.bringsBackAnything()) {
      return Optional.empty();
    }
    String run =
        writer.typed("--run").filter(typed -> typed.contains("/")).isPresent()
            ? undo.auditTrail()
            : undo.run();
    List<String> words = new ArrayList<>(List.of("--run", run, APPLY));
    writer.typed("--protect").ifPresent(time -> words.addAll(List.of("--protect", time)));
    return text(TO_APPLY, "undo", words);
  }

  private Optional<String> after(RecoverReport recovery) {
    return recovery.applied() || recovery.cures().isEmpty()
        ? Optional.empty()
        : text(TO_APPLY, "recover", recovery.deep() ? List.of("--deep", APPLY) : List.of(APPLY));
  }

  /** A predicate that was typed is personal data, and is not repeated. */
  private Optional<String> after(ErasureReceipt erasure) {
    List<String> words = new ArrayList<>(List.of(APPLY));
    if (erasure.boundsTrusted()) {
      words.add("--trust-bounds");
    }
    return writer
        .typed("--where-file")
        .filter(file -> !erasure.applied() && CommandWriter.canBeReadAgain(file))
        .flatMap(
            file -> {
              words.addAll(0, List.of("--where-file", Connection.location(file)));
              return text(TO_APPLY, "erase", words);
            });
  }

  private Optional<String> text(String purpose, String command, List<String> options) {
    return writer.write(command, table, options).map(line -> AdviceText.next(purpose, line));
  }
}
