apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-settings
data:
  defaultPlan: {{ .Values.defaultPlan | quote }}
