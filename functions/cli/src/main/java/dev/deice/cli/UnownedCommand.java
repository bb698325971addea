package dev.deice.cli;

import dev.deice.cli.terminal.Printable;
import dev.deice.cli.terminal.ProgressLine;
import dev.deice.cli.terminal.UnownedText;
import dev.deice.core.monitor.unowned.UnownedFolders;
import dev.deice.core.monitor.unowned.UnownedReport;
import java.io.PrintWriter;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
    name = "unowned",
    description = "List the folders that belong to no table. Deletes nothing.",
    footer = {"  deice unowned s3://lake/warehouse", "  deice unowned s3://lake --json"})
final class UnownedCommand implements Callable<Integer> {
  @Spec
  @SuppressWarnings("NullAway.Init") // Set by picocli.
  CommandSpec spec;

  @Parameters(paramLabel = "LOCATION", description = "A bucket, or a folder in S3 or on disk.")
  String location = "";

  @Mixin ConnectionOptions connectionOptions = new ConnectionOptions();
  @Mixin OutputOptions output = new OutputOptions();

  @Override
  public Integer call() {
    output.setUpLogging();
    String folder = UnownedFolders.checked(location);
    PrintWriter out = spec.commandLine().getOut();
    PrintWriter err = spec.commandLine().getErr();
    ProgressLine progress = output.progress(err);
    UnownedReport report;
    try {
      progress.begin(folder);
      report = UnownedFolders.find(new Connection(connectionOptions).services(progress), folder);
    } finally {
      progress.end();
    }
    out.print(output.json ? Printable.json(report) + "\n" : UnownedText.of(report));
    out.flush();
    if (report.unread().isEmpty()) {
      return ExitStatus.DONE;
    }
    err.println("deice: " + UnownedText.incomplete(report));
    return ExitStatus.FAILED;
  }
}
