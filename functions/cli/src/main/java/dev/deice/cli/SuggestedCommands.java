package dev.deice.cli;

import dev.deice.core.catalog.TableCatalog;
import dev.deice.core.run.report.TableReport;
import dev.deice.core.run.request.TableRequest;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import picocli.CommandLine.Model.CommandSpec;

/**
 * Adds commands to reports on their way out. A stored report has none, because its next reader may
 * have other options.
 */
final class SuggestedCommands {
  private final CommandWriter writer;
  private final Map<String, TableRequest> requests = new HashMap<>();

  SuggestedCommands(CommandSpec running) {
    writer = new CommandWriter(running, System.getenv());
  }

  /** Only these tables get commands, and none does if their catalog maintains them itself. */
  void cover(TableCatalog catalog, List<TableRequest> tables) {
    if (!catalog.isManaged()) {
      tables.forEach(request -> requests.put(request.table().toString(), request));
    }
  }

  TableReport addTo(TableReport report) {
    TableRequest request = requests.get(report.table());
    return request == null
        ? report
        : new Cures(writer, request.table(), request.policy(Map.of()), report).added();
  }

  /** The paragraph that ends the text of a command on one table, or an empty string. */
  String next(TableReport report) {
    return Optional.ofNullable(requests.size() == 1 ? requests.get(report.table()) : null)
        .flatMap(request -> new NextCommand(writer, request.table()).after(report))
        .orElse("");
  }
}
