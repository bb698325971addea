package dev.deice.cli;

import dev.deice.core.monitor.TableInspector;
import dev.deice.core.run.TableWork;
import picocli.CommandLine.Command;

@Command(
    name = "doctor",
    description = "Check permissions and settings before a first run.",
    footer = {
      "  deice doctor logs.requests",
      "  deice doctor logs.requests --engine athena --workgroup maintenance"
    })
final class DoctorCommand extends OverviewCommand {
  @Override
  TableWork work(Connection connection) {
    return (services, request) ->
        new TableInspector(services).doctor(request, connection.advisor());
  }
}
