import java.io.*;
import weka.classifiers.rules.JRip;
import weka.core.Instances;

/** Reads pairs of ARFF paths, and answers each with seconds, rules, conditions and the predicted classes. */
public class Ripper {
    static Instances read(String path) throws IOException {
        try (Reader file = new BufferedReader(new FileReader(path))) {
            Instances rows = new Instances(file);
            rows.setClassIndex(rows.numAttributes() - 1);
            return rows;
        }
    }

    public static void main(String[] arguments) throws Exception {
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        for (String path; (path = input.readLine()) != null;) {
            Instances train = read(path), test = read(input.readLine());
            JRip model = new JRip();
            long start = System.nanoTime();
            model.buildClassifier(train);
            double seconds = (System.nanoTime() - start) / 1e9, conditions = 0;
            for (int i = 0; i < model.getRuleset().size(); i++)
                conditions += ((weka.classifiers.rules.Rule) model.getRuleset().elementAt(i)).size();
            StringBuilder answer = new StringBuilder(seconds + " " + (model.getRuleset().size() - 1) + " " + conditions);
            for (int i = 0; i < test.numInstances(); i++)
                answer.append(' ').append((int) model.classifyInstance(test.instance(i)));
            System.out.println(answer);
        }
    }
}
