package dev.deice.system.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deice.harness.Command;
import dev.deice.harness.Project;
import dev.deice.harness.Tools;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * The manual's example of {@code deploy/terraform}, with OpenTofu and the real provider on moto.
 */
@Tag("slow")
class TerraformIT {
  private final MotoAccount account = new MotoAccount();
  @TempDir Path folder;

  @BeforeEach
  void configure() throws IOException {
    Files.createSymbolicLink(folder.resolve("deploy"), Project.file("deploy"));
    Files.writeString(folder.resolve("main.tf"), Releases.example("Terraform", "hcl"));
    Files.writeString(
        folder.resolve("provider.tf"),
        """
        provider "aws" {
          s3_use_path_style       = true
          skip_metadata_api_check = true
        }
        """);
    // With a mirror and no other method, nothing is downloaded.
    Path mirror = folder.resolve("mirror");
    Path installed = Tools.slowEnvironment().resolve("plugins/registry.terraform.io");
    try (Stream<Path> files = Files.find(installed, 5, (file, kind) -> kind.isRegularFile())) {
      Path platform = files.findFirst().orElseThrow().getParent();
      Path link = mirror.resolve("registry.opentofu.org").resolve(installed.relativize(platform));
      Files.createDirectories(link.getParent());
      Files.createSymbolicLink(link, platform);
    }
    Files.writeString(
        folder.resolve("tofurc"),
        "provider_installation {\n  filesystem_mirror {\n    path = \"%s\"\n  }\n}\n"
            .formatted(mirror));
    tofu("init").orThrow();
  }

  @AfterEach
  void close() {
    account.close();
  }

  private Command.Result tofu(String arguments) {
    return account
        .shell("tofu " + arguments + " -no-color")
        .environment(
            Map.of(
                "TF_CLI_CONFIG_FILE",
                folder.resolve("tofurc").toString(),
                "CHECKPOINT_DISABLE",
                "1"))
        .in(folder)
        .run();
  }

  private Path useRelease(String code) throws IOException {
    Path release = Releases.small(folder, code);
    Files.deleteIfExists(folder.resolve("target"));
    Files.createSymbolicLink(folder.resolve("target"), release.getParent());
    return release;
  }

  @Test
  void itIsValidDeploysAReleaseAndUpgradesIt() throws IOException {
    Path first = useRelease("first");
    Tools.slowCommand("tofu", "fmt", "-check", "-diff", Project.file("deploy/terraform"))
        .run()
        .orThrow();
    assertThat(tofu("validate").orThrow().out()).doesNotContain("Warning");

    assertThat(tofu("apply -auto-approve").orThrow().out())
        .contains("role = \"StartVacuumRoleArn\"");
    assertThat(account.assertDeployed(first))
        .containsAllEntriesOf(
            Map.of("Tables", "logs.*", "Engine", "native", "Email", "you@example.org"));
    List<String> before = account.files();
    tofu("plan -detailed-exitcode").orThrow();

    Path second = useRelease("second");
    String log = tofu("apply -auto-approve").orThrow().out();
    account.assertDeployed(second);
    assertThat(account.files()).hasSameSizeAs(before).isNotEqualTo(before);
    assertThat(log.indexOf(": Destroying..."))
        .as("a rollback would find the old files:%n%s", log)
        .isGreaterThan(log.indexOf("aws_cloudformation_stack.deice: Modifications complete"));
    assertThat(log).contains("4 added, 1 changed, 4 destroyed");
  }

  @Test
  void anUnknownParameterAndABucketInAnotherRegionAreRefused() throws IOException {
    useRelease("code");
    Path main = folder.resolve("main.tf");
    Files.writeString(main, Files.readString(main).replace("Engine", "Motor"));
    assertThat(tofu("apply -auto-approve").err()).contains("Motor");

    account
        .shell("aws s3 rb --force s3://my-code; aws s3 mb s3://my-code --region eu-west-1")
        .run()
        .orThrow();

    assertThat(tofu("plan -refresh=false").err())
        .containsIgnoringWhitespaces("Lambda reads code only from a bucket in its own Region");
  }
}
