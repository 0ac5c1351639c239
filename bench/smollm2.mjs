// Prints an Ollama Modelfile for SmolLM2-1.7B-Instruct: node smollm2.mjs FILE.gguf
// The model's own chat template has no tools. The system prompt that it was trained on is taken from its model card.
const response = await fetch('https://huggingface.co/HuggingFaceTB/SmolLM2-1.7B-Instruct/resolve/main/README.md');
const [, prompt] = (await response.text()).match(/system_prompt = Template\("""([^]*?)"""\)/);

const list = (items, item) => `[{{ range $i, $_ := ${items} }}{{ if $i }}, {{ end }}${item}{{ end }}]`;
const tools = prompt.replace('{{ tools }}', () => list('.Tools', '{{ json . }}'));
const calls = list('.ToolCalls', '{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}');

// It has no role for results, so they come as the user's words.
console.log(`FROM ${process.argv[2]}
PARAMETER num_thread 1
PARAMETER stop <|im_end|>
TEMPLATE """<|im_start|>system
{{ if .Tools }}${tools}{{ if .System }}

{{ end }}{{ end }}{{ .System }}<|im_end|>
{{ range .Messages }}{{ if eq .Role "assistant" }}<|im_start|>assistant
{{ .Content }}{{ if .ToolCalls }}<tool_call>${calls}</tool_call>{{ end }}<|im_end|>
{{ else if ne .Role "system" }}<|im_start|>user
{{ .Content }}<|im_end|>
{{ end }}{{ end }}<|im_start|>assistant
"""`);
