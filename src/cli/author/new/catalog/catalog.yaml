{{- /* Does for each folder of packages/ what `gsp pack` does. Files are never read as Helm's templates. */}}
{{- $packages := dict }}
{{- range $path, $_ := .Files }}
  {{- $text := $.Files.Get $path }}
  {{- $parts := splitn "/" 3 $path }}
  {{- if regexMatch "(^|/)(\\.|__MACOSX/)" $path }}
  {{- else if regexMatch "^manifests/.*\\.(yaml|yml|json)$" $path }}
---
{{ $text }}
  {{- else if regexMatch "^packages/[^/]*\\.(gsp|tgz|tar\\.gz)$" $path }}
    {{- fail (printf "%s: unpack it into a folder" $path) }}
  {{- else if and (eq $parts._0 "packages") $parts._2 (not (hasSuffix ".test.yaml" $path)) }}
    {{- $files := get $packages $parts._1 | default dict }}
    {{- $_ := set $packages $parts._1 $files }}
    {{- /* Only text survives a trip through JSON. */}}
    {{- if eq $text (dict "text" $text | toJson | fromJson).text }}
      {{- $_ := set $files $parts._2 ($text | replace "\r\n" "\n") }}
    {{- else if hasSuffix ".yaml" $path }}
      {{- fail (printf "%s is not UTF-8 text" $path) }}
    {{- end }}
  {{- end }}
{{- end }}
{{- $names := dict }}
{{- range $folder, $files := $packages }}
  {{- /* A setting that is lost could open the template to every project. */}}
  {{- $spec := get $files "gsptemplate.yaml" | fromYaml }}
  {{- with omit $spec "namespaceSelector" "reachableFrom" "siteDefaults" "rollout" "serviceAccountName" "revisionHistoryLimit" }}
    {{- fail (printf "packages/%s/gsptemplate.yaml is not valid; see gsp lint: %s" $folder (toJson .)) }}
  {{- end }}
  {{- $_ := set $spec "files" (omit $files "gsptemplate.yaml") }}
  {{- $declared := (get $files "metadata.yaml" | regexFind "(?m)^name:.*$" | fromYaml).name | default "" | toString }}
  {{- $name := "" }}
  {{- range list $folder $declared }}
    {{- $name = regexReplaceAll "[^a-z0-9]" (lower .) "-" | trimAll "-" | default $name }}
  {{- end }}
  {{- if hasKey $names $name }}
    {{- fail (printf "packages/%s and packages/%s are both named %s" (get $names $name) $folder $name) }}
  {{- end }}
  {{- $_ := set $names $name $folder }}
---
{{ dict "apiVersion" "gsp.io/v1alpha1" "kind" "GspTemplate" "metadata" (dict "name" $name) "spec" $spec | toYaml }}
{{- end }}
