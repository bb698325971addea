package dev.deice.cli.terminal;

import dev.deice.core.monitor.fleet.FleetSummary;
import dev.deice.core.recovery.undo.UndoWindow;
import dev.deice.core.run.report.TableReport;
import dev.deice.core.runtime.text.Units;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Says when deleting does not free storage at once, as on a versioned bucket. */
final class FreedText {
  private FreedText() {}

  static Optional<String> of(List<TableReport> tables) {
    List<TableReport> versioned = where(tables, true);
    if (versioned.isEmpty()) {
      return where(tables, null).isEmpty()
          ? Optional.empty()
          : Optional.of(
              "The bucket's settings could not be read. If it is versioned, deleted files are still stored and billed.");
    }
    List<Integer> days =
        versioned.stream()
            .flatMap(
                table -> Optional.ofNullable(table.undoWindow()).map(UndoWindow::days).stream())
            .sorted()
            .toList();
    String end;
    if (days.size() < versioned.size()) {
      end = "until you add a lifecycle rule for noncurrent versions";
      end += days.isEmpty() ? "" : " where there is none";
    } else {
      int most = days.get(days.size() - 1);
      end =
          "until a lifecycle rule expires them after %s%s"
              .formatted(days.get(0) == most ? "" : "up to ", Units.count(most, "day"));
    }
    long bytes = FleetSummary.total(versioned, OverviewColumn::deletedBytes).orElse(0L);
    return Optional.of(
        "Deleting frees nothing yet on a versioned bucket: the files (%s) stay stored and billed %s."
            .formatted(Units.bytes(bytes), end));
  }

  private static List<TableReport> where(List<TableReport> tables, @Nullable Boolean versioned) {
    return tables.stream()
        .filter(table -> OverviewColumn.deletedBytes(table).orElse(0L) > 0)
        .filter(
            table ->
                table.undoWindow() != null
                    && Objects.equals(table.undoWindow().versioned(), versioned))
        .toList();
  }
}
