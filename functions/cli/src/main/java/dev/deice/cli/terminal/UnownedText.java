package dev.deice.cli.terminal;

import dev.deice.core.monitor.unowned.UnownedFolders;
import dev.deice.core.monitor.unowned.UnownedReport;
import dev.deice.core.monitor.unowned.UnownedReport.Folder;
import dev.deice.core.monitor.unowned.UnownedReport.Format;
import dev.deice.core.monitor.unowned.UnownedReport.Size;
import dev.deice.core.runtime.text.Units;
import dev.deice.core.table.figures.StoragePrices;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** Formats the folders that belong to no table. */
public final class UnownedText {
  private static final int MOST_FOLDERS = 50;
  private static final int MOST_UNREAD = 10;

  private UnownedText() {}

  public static String of(UnownedReport report) {
    Size stored = report.stored();
    var text =
        new TextBlock(
            "%s holds %s in %s"
                .formatted(
                    report.location(),
                    StoragePrices.withCost(stored.bytes()),
                    Units.count(stored.files(), "file")));
    boolean verified = report.unread().isEmpty();
    if (!verified) {
      text.paragraph("These could not be read, and their files may be anywhere:");
      text.paragraph(
          report.unread().stream()
              .limit(MOST_UNREAD)
              .map(each -> each.name() + ": " + each.error().message())
              .toList());
      text.paragraph(more(report.unread().size() - MOST_UNREAD));
    }
    List<Folder> folders = verified ? report.unowned() : report.unverified();
    if (folders.isEmpty()) {
      text.paragraph(
          report.owner() == null
              ? "No folder here is unowned."
              : "All of it belongs to %s, so no folder here is unowned.".formatted(report.owner()));
      return text.toString();
    }
    if (report.tablesPresent() == 0) {
      text.paragraph(
          "NO TABLE OF THIS CATALOG HAS FILES HERE. Check --catalog, the account and the Region.");
    }
    text.paragraph(
        "%s %s: %s, %s of the location."
            .formatted(
                Units.count(folders.size(), "folder"),
                verified ? "of no table in the catalog" : "UNVERIFIED, and not safe to delete",
                StoragePrices.withCost(report.total().bytes()),
                percent(report.total())));
    text.table(
        ">>>><<<",
        Stream.concat(
                Stream.of(
                    List.of(
                        "Size",
                        "Share",
                        "A month",
                        "Files",
                        "Last change",
                        "Folder",
                        "Looks like")),
                folders.stream().limit(MOST_FOLDERS).map(folder -> row(folder, verified)))
            .toList());
    text.paragraph(more(folders.size() - MOST_FOLDERS));
    if (folders.stream().anyMatch(Folder::recent)) {
      text.paragraph(
          "* Changed in the last %d days. It may be in use, as by a table of another catalog."
              .formatted(UnownedFolders.RECENT.toDays()));
    }
    text.paragraph(
        "Nothing was deleted. deice cannot see other catalogs, tables that this one hides from you,",
        "or jobs that use files by their path. Find out who wrote a folder before you delete it.");
    return text.toString();
  }

  public static String incomplete(UnownedReport report) {
    int others = report.unread().size() - 1;
    return Printable.of(
        "Could not read %s%s, so no folder is known to be unowned."
            .formatted(
                report.unread().get(0).name(),
                others == 0 ? "" : " and " + Units.count(others, "other")));
  }

  private static List<String> row(Folder folder, boolean verified) {
    Size size = folder.size();
    return List.of(
        Units.bytes(size.bytes()),
        percent(size),
        StoragePrices.text(size.dollarsPerMonth()),
        Units.count(size.files()),
        folder.lastModified().substring(0, "2000-01-01".length()) + (folder.recent() ? " *" : ""),
        folder.location(),
        looks(folder, verified && !folder.recent()));
  }

  private static String looks(Folder folder, boolean dropped) {
    List<String> looks = new ArrayList<>();
    long others = folder.icebergTables().stream().filter(table -> table.copyOf() == null).count();
    if (others > 0) {
      looks.add(Units.count(others, dropped ? "dropped Iceberg table" : "Iceberg table"));
    }
    List<String> copied =
        folder.icebergTables().stream()
            .flatMap(table -> Stream.ofNullable(table.copyOf()))
            .map(Object::toString)
            .distinct()
            .toList();
    if (!copied.isEmpty()) {
      looks.add(
          copied.size() == 1
              ? "a copy or former location of " + copied.get(0)
              : "copies or former locations of " + Units.count(copied.size(), "table"));
    }
    if (folder.formats().contains(Format.DELTA)) {
      looks.add("Delta, which needs no catalog");
    }
    if (folder.formats().contains(Format.HUDI)) {
      looks.add("Hudi, which needs no catalog");
    }
    return String.join("; ", looks);
  }

  private static String percent(Size size) {
    return String.format(Locale.ROOT, "%.1f%%", 100 * size.share());
  }

  private static List<String> more(int left) {
    return left > 0
        ? List.of("And %s more, which --json lists.".formatted(Units.count(left)))
        : List.of();
  }
}
