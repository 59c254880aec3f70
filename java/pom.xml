<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <groupId>dev.tailrace</groupId>
  <artifactId>tailrace</artifactId>
  <version>0.1.0</version>

  <name>Tailrace</name>
  <description>A small, fast runtime for TensorFlow models, with the classes of org.tensorflow.</description>

  <properties>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <maven.compiler.release>11</maven.compiler.release>
    <!-- CMake's build folder, where the target tailrace_jni leaves the native libraries. -->
    <tailrace.build>${project.basedir}/../build</tailrace.build>
  </properties>

  <dependencies>
    <dependency>
      <groupId>junit</groupId>
      <artifactId>junit</artifactId>
      <version>4.13.2</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <directory>${tailrace.build}/java</directory>
    <outputDirectory>${tailrace.build}/java/classes</outputDirectory>
    <testOutputDirectory>${tailrace.build}/java/test-classes</testOutputDirectory>
    <finalName>tailrace</finalName>
    <resources>
      <resource>
        <directory>${tailrace.build}/java/native</directory>
        <targetPath>dev/tailrace/native</targetPath>
      </resource>
      <resource>
        <directory>..</directory>
        <targetPath>META-INF</targetPath>
        <includes>
          <include>LICENSE</include>
        </includes>
      </resource>
    </resources>

    <plugins>
      <plugin>
        <artifactId>maven-resources-plugin</artifactId>
        <version>3.3.1</version>
      </plugin>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <version>3.13.0</version>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <version>3.2.5</version>
        <configuration>
          <argLine>-Xcheck:jni -XX:TieredStopAtLevel=1 -XX:+UseSerialGC</argLine>
          <workingDirectory>${project.basedir}/..</workingDirectory>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <version>3.4.1</version>
        <configuration>
          <archive>
            <manifestEntries>
              <Automatic-Module-Name>org.tensorflow</Automatic-Module-Name>
            </manifestEntries>
          </archive>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-javadoc-plugin</artifactId>
        <version>3.6.3</version>
        <configuration>
          <doclint>all,-missing</doclint>
          <excludePackageNames>dev.tailrace.internal</excludePackageNames>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
