package dev.deice.releases;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.apache.iceberg.Table;

/**
 * How an execution ended, without any wording.
 *
 * @param files in the table's folders
 * @param audited the files in the audit trail
 * @param live the current snapshot's data files
 * @param retention the property that Athena is lent for a run
 * @param statements for Athena and Spark
 * @param told the codes in the notifications
 * @param figures of the stored reports and of the output
 */
record Ending(
    Set<String> files,
    Set<String> audited,
    Set<String> live,
    Set<String> snapshots,
    List<String> rows,
    String retention,
    List<String> statements,
    Set<String> told,
    Map<String, String> figures) {
  private static final Pattern FIGURE =
      Pattern.compile(
          ".*/(status|error/code|expiredSnapshots|deletedFiles|deletedRows|idle|figures/(files|rows|columns|partitions)|commits|conflicts|(re)?written/files|health/(repairs|escalated|overdue))");

  static Ending of(Account account, JsonNode output) {
    Bucket bucket = account.bucket;
    Table table = account.catalog.load();
    Set<String> live = new TreeSet<>();
    Rows.files(table).forEach(file -> live.add(file.location()));
    Set<String> snapshots = new TreeSet<>();
    table.snapshots().forEach(snapshot -> snapshots.add(snapshot.manifestListLocation()));
    Set<String> audited = new TreeSet<>();
    for (String file : bucket.under(Account.STATE + "audit/" + Catalog.TABLE)) {
      // A ref's line names a metadata file of this run, whose name is random.
      String lines = bucket.text(file).replaceAll("[^/]+\\.metadata\\.json#", "#");
      audited.addAll(Text.matches("(?<=\"location\":\")[^\"]+", lines));
    }
    Map<String, String> figures = figures("output", output);
    for (String file : bucket.under(Account.STATE + "reports/")) {
      if (file.endsWith(Catalog.TABLE + ".json")) {
        figures.putAll(figures(file, JsonDocuments.parse(bucket.read(file))));
      }
    }
    return new Ending(
        new TreeSet<>(bucket.under(Account.LAKE)),
        audited,
        live,
        snapshots,
        Rows.read(table).stream().map(Object::toString).sorted().toList(),
        table.properties().get("history.expire.max-snapshot-age-ms"),
        account.engines.statements(),
        new TreeSet<>(
            Text.matches("[A-Z_]+(?= on db\\.)", String.join("\n", account.notifications))),
        figures);
  }

  private static Map<String, String> figures(String name, JsonNode document) {
    Map<String, String> figures = new TreeMap<>();
    for (String value : JsonDocuments.values(name, document)) {
      String[] parts = value.split(" ", 2);
      if (FIGURE.matcher(parts[0]).matches()) {
        figures.put(parts[0], parts[1]);
      }
    }
    return figures;
  }
}
