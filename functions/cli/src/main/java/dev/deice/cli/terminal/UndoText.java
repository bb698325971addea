package dev.deice.cli.terminal;

import dev.deice.core.recovery.undo.UndoReport;
import dev.deice.core.recovery.undo.UndoWindow;
import dev.deice.core.runtime.text.Units;
import java.util.ArrayList;
import java.util.List;
import org.apache.commons.lang3.StringUtils;

/** Formats what an undo brings back, and whether a run could be undone. */
final class UndoText {
  private static final int MOST_SHOWN = 5;

  private UndoText() {}

  static void write(TextBlock block, UndoReport undo) {
    if (!undo.bringsBackAnything()) {
      block.paragraph(
          undo.lost().isEmpty()
              ? "Everything that run %s removed is there.".formatted(undo.run())
              : "Nothing more of run %s can come back.".formatted(undo.run()));
    } else {
      block.paragraph(
          (undo.applied() ? "Undid run %s. Brought back:" : "Undoing run %s brings back:")
              .formatted(undo.run()));
      block.paragraph(returning(undo));
      if (undo.storedFiles() > 0) {
        block.paragraph(
            "In storage already: %s of its audit trail."
                .formatted(Units.count(undo.storedFiles(), "file")));
      }
      block.paragraph(
          "The current rows do not change: every commit stays, including the run's own compaction.");
    }
    if (undo.timeTravelSince() != null && undo.snapshots() > 0) {
      block.paragraph(
          "Time travel %s back to %s UTC."
              .formatted(
                  undo.applied() ? "now reaches" : "would reach",
                  HistoryText.time(undo.timeTravelSince())));
    }
    undo.lostCounts().forEach((kind, count) -> lost(block, undo, kind, count));
    String until = undo.protectedUntil() == null ? null : HistoryText.time(undo.protectedUntil());
    if (!undo.applied() && undo.bringsBackAnything()) {
      block.paragraph(
          "Nothing was changed. --apply does this, and keeps runs from expiring or deleting anything until %s UTC."
              .formatted(until));
    } else if (until != null) {
      block.paragraph(
          "Runs expire and delete nothing until %s UTC. Correct the policy, or tag what must stay, before then."
              .formatted(until));
    }
  }

  private static List<String> returning(UndoReport undo) {
    List<String> lines = new ArrayList<>();
    if (undo.files().files() > 0) {
      long others = undo.otherFiles().files();
      lines.add(
          "  %s (%s)%s"
              .formatted(
                  Units.count(undo.files().files(), "file"),
                  Units.bytes(undo.files().bytes()),
                  others == 0
                      ? ""
                      : ", including %s that the snapshots need and that it did not delete itself"
                          .formatted(Units.count(others))));
    }
    if (undo.oldest() != null && undo.newest() != null) {
      lines.add(
          "  %s, committed from %s to %s UTC"
              .formatted(
                  Units.count(undo.snapshots(), "snapshot"),
                  HistoryText.time(undo.oldest()),
                  HistoryText.time(undo.newest())));
    }
    if (!undo.refs().isEmpty()) {
      lines.add(
          "  %s: %s"
              .formatted(
                  Units.count(undo.refs().size(), "ref"),
                  StringUtils.abbreviate(String.join(", ", undo.refs()), 400)));
    }
    if (undo.statistics() > 0) {
      lines.add("  " + Units.count(undo.statistics(), "statistics file"));
    }
    if (undo.logEntries() > 0 && undo.snapshots() == 0) {
      lines.add("  time travel to " + Units.count(undo.logEntries(), "more snapshot"));
    }
    return lines;
  }

  private static void lost(TextBlock block, UndoReport undo, UndoReport.Kind kind, long count) {
    List<String> lines = new ArrayList<>();
    undo.lost().stream()
        .filter(each -> each.kind() == kind)
        .limit(MOST_SHOWN)
        .forEach(
            each ->
                lines.addAll(
                    List.of(
                        "lost " + ReportText.word(kind) + " " + each.name(), "  " + each.why())));
    if (count > MOST_SHOWN) {
      lines.add("and %s more. --json lists up to 100.".formatted(Units.count(count - MOST_SHOWN)));
    }
    block.paragraph(lines);
  }

  static void write(TextBlock block, UndoWindow window) {
    List<String> lines = new ArrayList<>(List.of(window.message()));
    if (!window.lifecycleRules().isEmpty()) {
      lines.add(
          Boolean.TRUE.equals(window.possible())
              ? "To bound the cost, add this to the bucket's lifecycle rules:"
              : "If you enable it, add this to the bucket's lifecycle rules to bound the cost:");
      window.lifecycleRules().forEach(rule -> lines.add("  " + rule));
    }
    block.paragraph(lines);
  }
}
