package dev.deice.cli.terminal;

import dev.deice.core.recovery.history.Commits;
import dev.deice.core.recovery.rollback.RollbackReport;
import dev.deice.core.runtime.text.Units;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Formats what a rollback abandons. */
final class RollbackText {
  private static final int MOST_SHOWN = 20;

  private RollbackText() {}

  static void write(TextBlock block, RollbackReport rollback) {
    RollbackReport.Head from = rollback.from();
    if (from != null && from.snapshot().equals(rollback.to().snapshot())) {
      block.paragraph(
          "Snapshot %s is already current. Nothing was changed.".formatted(from.snapshot()));
      return;
    }
    List<List<String>> heads =
        new ArrayList<>(
            List.of(List.of("", "Snapshot", "Committed (UTC)", "Data files", "Rows", "")));
    if (from != null) {
      heads.add(row("From", from));
    }
    heads.add(row("To", rollback.to()));
    block.table("<<<>><", heads);
    if (rollback.abandonedCommits() > 0) {
      String rows =
          rollback.abandonedRows() == null || rollback.returningRows() == null
              ? ""
              : ", which added %s and removed %s"
                  .formatted(
                      Units.count(rollback.abandonedRows(), "row"),
                      Units.count(rollback.returningRows()));
      block.paragraph(
          "This abandons %s%s:"
              .formatted(Units.count(rollback.abandonedCommits(), "commit"), rows));
      List<Commits> shown = rollback.abandoned().stream().limit(MOST_SHOWN).toList();
      block.table(
          HistoryText.ALIGNMENT,
          Stream.concat(
                  Stream.of(HistoryText.HEADINGS),
                  shown.stream().map(commits -> HistoryText.row(commits, List.of())))
              .toList());
      int more = rollback.abandonedCommits() - shown.stream().mapToInt(Commits::count).sum();
      if (more > 0) {
        block.paragraph("deice history lists the other " + Units.count(more) + ".");
      }
      if (!rollback.abandonedExact()) {
        block.paragraph(
            "The commits that joined the two have expired. More may be abandoned, or the target may build on some of these.");
      }
    }
    String until = rollback.tagExpires() == null ? "" : HistoryText.time(rollback.tagExpires());
    if (!rollback.applied()) {
      block.paragraph(
          "Every file of the target exists. Nothing was changed: --apply commits this"
              + (until.isEmpty() ? "." : ", and tags the abandoned head until " + until + " UTC."));
    } else if (rollback.tag() == null) {
      block.paragraph("Rolled back.");
    } else {
      block.paragraph(
          "Rolled back. Until %s UTC, the tag %s keeps what was abandoned."
              .formatted(until, rollback.tag()));
    }
  }

  private static List<String> row(String label, RollbackReport.Head head) {
    RollbackReport.Contents contents = head.contents();
    String time = HistoryText.time(head.time());
    return contents == null
        ? List.of(label, head.snapshot(), time, "?", "?", "its manifests cannot be read")
        : List.of(
            label,
            head.snapshot(),
            time,
            Units.count(contents.dataFiles()),
            Units.count(contents.rows()),
            contents.deletes() == 0 ? "" : "less " + Units.count(contents.deletes(), "delete"));
  }
}
